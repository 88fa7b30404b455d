package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"mcplug/internal/secret"
	"mcplug/internal/textfile"
)

func readSecret(ctx context.Context, name string) (string, error) {
	fd := int(os.Stdin.Fd())
	if !term.IsTerminal(fd) {
		data, err := textfile.ReadAll(os.Stdin, "stdin", secret.MaxValue>>20)
		return strings.TrimRight(string(textfile.Decode(data)), "\r\n"), err
	}
	// Raw mode, because a terminal's own line editing cuts a long paste short without a word.
	saved, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer fmt.Fprintln(os.Stderr)
	defer func() { _ = term.Restore(fd, saved) }()
	fmt.Fprintf(os.Stderr, "Value of %s (not shown): ", name)
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = readHidden(os.Stdin)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return "", errNotStored
	}
}

var errNotStored = errors.New("stopped; nothing was stored")

// readHidden reads one line from a raw terminal.
func readHidden(in io.Reader) (string, error) {
	const ctrlC, ctrlD, ctrlU, del = 3, 4, 21, 127
	var line []byte
	for buf := make([]byte, 64<<10); len(line) <= secret.MaxValue; {
		n, err := in.Read(buf)
		if err != nil {
			return "", errNotStored
		}
		for i, c := range buf[:n] {
			switch c {
			case '\r', '\n':
				if strings.TrimSpace(string(buf[i:n])) != "" {
					return "", errors.New("that has several lines; pipe it in instead, as in `plug secret set NAME < FILE`")
				}
				return string(line), nil
			case ctrlC, ctrlD:
				return "", errNotStored
			case ctrlU:
				line = nil
			case del, '\b':
				chars := []rune(string(line))
				line = []byte(string(chars[:max(len(chars)-1, 0)]))
			default:
				line = append(line, c)
			}
		}
	}
	return string(line), nil // which the vault refuses
}
