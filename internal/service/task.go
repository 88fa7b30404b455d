package service

import (
	"encoding/binary"
	"fmt"
	"html"
	"os/user"
	"strings"
	"unicode/utf16"

	"mcplug/internal/state"
)

// A task for one user's logon needs no administrator. Its defaults would stop
// it on battery and after three days, and conhost spares it a window.
const taskText = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>MCPlug gateway</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>%[1]s</UserId></LogonTrigger></Triggers>
  <Principals><Principal id="Owner"><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Owner">
    <Exec>
      <Command>%%SystemRoot%%\System32\conhost.exe</Command>
      <Arguments>--headless %s</Arguments>
      <WorkingDirectory>%s</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
`

// scheduledTask has no environment of its own: it gets the user's.
func scheduledTask(name string, store *state.Store) (*Service, error) {
	owner, err := user.Current()
	if err != nil {
		return nil, err
	}
	file, end := store.Path(name+".xml"), try("schtasks", "/End", "/TN", name)
	return &Service{
		Name: name, File: file, encode: encodeUTF16,
		render: func(spec Spec) string {
			// A path on Windows holds no quotation mark, and none of these ends in a backslash.
			command := `"` + strings.Join(spec.Command, `" "`) + `"`
			return fmt.Sprintf(taskText, html.EscapeString(owner.Username), html.EscapeString(command), html.EscapeString(spec.Dir))
		},
		start: []step{end, must("schtasks", "/Create", "/F", "/TN", name, "/XML", file), must("schtasks", "/Run", "/TN", name)},
		stop:  []step{end, must("schtasks", "/Delete", "/F", "/TN", name)},
	}, nil
}

func encodeUTF16(text string) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text)))
	return data
}
