package config

import "encoding/json"

// A Spec is an entry as plug writes it into a file, variables and all.
type Spec struct {
	Description string `json:"description,omitempty"`

	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	EnvFile string            `json:"envFile,omitempty"`
	Cwd     string            `json:"cwd,omitempty"`

	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   OAuth             `json:"oauth,omitzero"`

	Adapter string `json:"adapter,omitempty"`
	DSN     string `json:"dsn,omitempty"`
	SSH     string `json:"ssh,omitempty"`

	// IncludeTools admits nothing if it is empty and not nil. DisabledTools
	// stands in for ExcludeTools beside it.
	IncludeTools  []string `json:"includeTools,omitzero"`
	ExcludeTools  []string `json:"excludeTools,omitempty"`
	DisabledTools []string `json:"disabledTools,omitempty"`

	StartTimeout string `json:"startTimeout,omitempty"`
	CallTimeout  string `json:"callTimeout,omitempty"`
	Optional     bool   `json:"optional,omitempty"`
	Disabled     bool   `json:"disabled,omitempty"`
}

// JSON returns the entry for [Draft.Add].
func (s Spec) JSON() json.RawMessage {
	data, _ := json.Marshal(s) // strings, lists and maps of them always encode
	return data
}
