package dialog

import (
	"encoding/base64"
	"encoding/binary"
	"html"
	"os"
	"os/exec"
	"slices"
	"strings"
	"unicode/utf16"
)

// zenity's text window reads plain text from a pipe, so that the call is
// neither markup nor in the process list. Its default is the OK button, which
// is therefore the refusal; extra buttons print their labels.
func zenity(cmd *exec.Cmd, f form) {
	cmd.Args = append(cmd.Args, "--text-info", "--filename=/dev/stdin", "--title="+title, "--font=Monospace 10",
		"--width=900", "--height=480", "--cancel-label=Close", "--ok-label="+f.choices[0])
	for _, choice := range f.choices[1:] {
		cmd.Args = append(cmd.Args, "--extra-button="+choice)
	}
	cmd.Stdin = strings.NewReader(wrap(f.text, 100))
	// A scroll bar that hides itself would hide that there is more to read.
	cmd.Env = append(os.Environ(), "GTK_OVERLAY_SCROLLING=0")
}

// kdialog's label takes markup and backslash escapes, so both are quoted.
func kdialog(cmd *exec.Cmd, f form) {
	label := "<qt><pre>" + strings.ReplaceAll(html.EscapeString(wrap(f.text, columns)), `\`, "&#92;") + "</pre></qt>"
	cmd.Args = append(cmd.Args, "--title", title, "--default", f.choices[0], "--menu", label)
	for _, choice := range f.choices {
		cmd.Args = append(cmd.Args, choice, choice)
	}
}

// wrap breaks long lines and marks each break. JSON has no spaces to break at,
// so a window would let its end run out of sight.
func wrap(text string, width int) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		var parts []string
		for part := range slices.Chunk([]rune(line), width) {
			parts = append(parts, string(part))
		}
		lines[i] = strings.Join(parts, "↩\n")
	}
	return strings.Join(lines, "\n")
}

// environ carries a form to a script.
func (f form) environ() []string {
	return append(os.Environ(), "MCPLUG_TITLE="+title, "MCPLUG_TEXT="+f.text, "MCPLUG_CHOICES="+strings.Join(f.choices, "|"))
}

// A list, because `display dialog` has room for only three buttons.
const macScript = `
const env = name => $.NSProcessInfo.processInfo.environment.objectForKey(name).js;
const app = Application.currentApplication();
app.includeStandardAdditions = true;
app.activate();
const choices = env("MCPLUG_CHOICES").split("|");
const picked = app.chooseFromList(choices,
  {withTitle: env("MCPLUG_TITLE"), withPrompt: env("MCPLUG_TEXT"), defaultItems: [choices[0]]});
picked ? picked[0] : "";
`

func osascript(cmd *exec.Cmd, f form) {
	cmd.Args = append(cmd.Args, "-l", "JavaScript", "-e", macScript)
	cmd.Env = f.environ()
}

const windowsScript = `
$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Windows.Forms
$form = New-Object Windows.Forms.Form -Property @{
  Text = $env:MCPLUG_TITLE; Width = 900; Height = 480; TopMost = $true; StartPosition = 'CenterScreen' }
$text = New-Object Windows.Forms.TextBox -Property @{
  Multiline = $true; ReadOnly = $true; ScrollBars = 'Vertical'; Dock = 'Fill'; TabStop = $false; Font = 'Consolas, 10' }
$text.Lines = $env:MCPLUG_TEXT.Split([char]10)
$row = New-Object Windows.Forms.FlowLayoutPanel -Property @{ Dock = 'Bottom'; AutoSize = $true }
foreach ($choice in $env:MCPLUG_CHOICES.Split('|')) {
  $button = New-Object Windows.Forms.Button -Property @{ Text = $choice; AutoSize = $true }
  $button.Add_Click({ $form.Tag = $this.Text; $form.Close() })
  $row.Controls.Add($button)
}
$form.Controls.Add($text)
$form.Controls.Add($row)
$form.AcceptButton = $row.Controls[0]
$form.CancelButton = $row.Controls[0]
[void]$form.ShowDialog()
[Console]::Out.Write([string]$form.Tag)
`

// powershell gets its script as base64 of UTF-16, which no quoting rule touches.
func powershell(cmd *exec.Cmd, f form) {
	var script []byte
	for _, unit := range utf16.Encode([]rune(windowsScript)) {
		script = binary.LittleEndian.AppendUint16(script, unit)
	}
	cmd.Args = append(cmd.Args, "-NoProfile", "-NonInteractive", "-STA", "-EncodedCommand", base64.StdEncoding.EncodeToString(script))
	cmd.Env = f.environ()
}
