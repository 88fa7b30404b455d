package child

import (
	"fmt"
	"strings"
)

// batchCommandLine returns the line on which cmd.exe runs a .cmd shim, such as
// npx.cmd, so that the program behind the shim gets args unchanged.
//
// cmd.exe reads the line twice, the second time when the shim expands %*, so
// carets would not last. Instead everything stays between double quotes.
func batchCommandLine(script string, args []string) (string, error) {
	words := []string{quoteForBatch(script)}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", fmt.Errorf("argument %d holds a line break, which cmd.exe cannot pass on; run the program behind the script, or pass the value in \"env\"", i+1)
		}
		words = append(words, quoteForBatch(arg))
	}
	// No AutoRun commands, extensions on for %cd:~,%, and no !delayed! expansion.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func quoteForBatch(arg string) string {
	// Plain words stay bare, for scripts that compare %1 with one.
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@"
	if arg != "" && strings.Trim(arg, plain) == "" {
		return arg
	}
	quoted := []byte{'"'}
	backslashes := 0
	for _, c := range []byte(arg) {
		switch c {
		case '"': // doubled, since cmd.exe would take \" as the closing quote
			quoted = append(quoted, strings.Repeat(`\`, backslashes)+`""`...)
		case '%': // followed by an empty expansion, so that it opens no %NAME%
			quoted = append(quoted, "%%cd:~,%"...)
		default:
			quoted = append(quoted, c)
		}
		if backslashes++; c != '\\' {
			backslashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, backslashes) + `"`
}
