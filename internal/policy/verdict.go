package policy

// A Subject is one thing that a call would do: a SQL statement, one command of
// a pipeline, or the whole call of an ordinary tool. Rules match each subject.
type Subject struct {
	// Text is what allow and deny rules match, and what the owner is shown.
	// An approval is narrower: it covers the whole call, never one subject.
	Text string
	// Aliases are other spellings that deny rules match as well, such as a
	// statement without its comments and in upper case. They never allow.
	Aliases []string
	// Writes is set unless the subject is known to change nothing. A read-only
	// endpoint refuses it whatever the rules say.
	Writes bool
	// Refusal is the server's own verdict: why this may not run without a rule
	// or an approval. It is empty if it may.
	Refusal string
	// Opaque marks text that could not be taken apart, and so may hide further
	// subjects. Only a rule without wildcards allows it.
	Opaque bool
}

// A Judge is a server that knows what its own calls would do.
type Judge interface {
	// Judge returns at least one subject for a call, whose arguments are a JSON
	// object. It does no I/O. An error means that the arguments are unusable, and
	// goes to the agent as a tool error.
	Judge(tool string, arguments []byte) ([]Subject, error)
}
