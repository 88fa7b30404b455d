package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file checks the programs whose arguments are a language of their own.

// find returns the commands that find would run.
func find(args []word) (commands [][]word, reason string) {
	const (
		bare = `-H -L -P ( ) ! , -not -a -and -o -or -true -false -print -print0 -ls -prune -quit -depth -xdev -mount -daystart
			-empty -readable -writable -executable -nouser -nogroup -follow -noleaf`
		valued = `-name -iname -path -ipath -wholename -lname -regex -iregex -regextype -type -xtype -maxdepth -mindepth -size
			-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -newerct -newerat -user -group -uid -gid -perm -links -inum
			-samefile -fstype -printf`
	)
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg.in(bare) || !arg.mayBeOption():
		case arg.in(valued):
			if i++; i < len(args) && !args[i].single && args[i].mayBeOption() {
				return nil, unknownWord(args[i])
			}
		case arg.is("-exec"):
			command := args[i+1:]
			end := slices.IndexFunc(command, func(a word) bool { return !a.known || a.in("; +") })
			if end < 1 || !command[end].known || command[end].is("+") && !command[end-1].is("{}") {
				return nil, `has an -exec that is not spelled out up to its \; or {} +`
			}
			// A path that find gives starts as one of its own arguments does, so it
			// is no option, but it may be any file.
			commands = append(commands, substitute(command[:end], "{}", word{text: "/", spelling: "{}"}))
			i += end + 1
		case arg.known:
			return nil, unknownOption(arg.text)
		default:
			return nil, unknownWord(arg)
		}
	}
	return commands, ""
}

// sedScript matches scripts that only select, print and substitute. No bracket
// expression may hold the delimiter, on which seds disagree.
var sedScript = sync.OnceValue(func() *regexp.Regexp {
	pattern := func(d string) string {
		member := `(?:\[:[a-z]+:\]|[^\]\[\n` + d + `])`
		first := `(?:\^` + member + `|\[:[a-z]+:\]|[^\]\[\n^` + d + `])`
		return `(?:\\.|\[` + first + member + `*\]|[^\\\[\n` + d + `])*`
	}
	var substitutions []string
	for _, d := range []string{`/`, `\|`, `#`, `,`, `@`} {
		substitutions = append(substitutions, `s`+d+pattern(d)+d+`(?:\\.|[^\\\n`+d+`])*`+d+`[gIip0-9]*`)
	}
	address := `(?:[+]?\d+(?:~\d+)?|\$|/` + pattern(`/`) + `/I?)`
	selection := `(?:` + address + `(?: *, *` + address + `)?)? *!? *`
	command := selection + `(?:\{ *` + selection + `)*(?:[pPdDqQnNgGhHxl=]|` + strings.Join(substitutions, "|") + `)?[ }]*`
	return regexp.MustCompile(`\A *` + command + `(?:[;\n] *` + command + `)*\z`)
})

func sed(args []word) string {
	c, reason := options("-Enrsuz -e= --quiet --silent --regexp-extended --null-data --expression=").parse(args)
	if reason != "" {
		return reason
	}
	scripts := c.values("-e --expression")
	// Where options end at the first operand, as on BSD, that one is the script.
	if len(c.operands) > 0 && (len(scripts) == 0 || slices.Index(args, c.operands[0]) < slices.IndexFunc(args, isExpression)) {
		scripts = append(scripts, c.operands[0])
	}
	for _, script := range scripts {
		if !script.known || !sedScript().MatchString(script.text) {
			return "has a script that is not known to only select, print and substitute"
		}
	}
	return ""
}

func isExpression(arg word) bool { return arg.mayBeOption() && strings.Contains(arg.text, "e") }

// awk admits a program that cannot name a file or a command. Output is
// redirected only after a print, so an earlier > compares and an earlier | is
// part of a pattern.
func awk(args []word) string {
	c, reason := options("-Fv=").leading(args)
	if reason != "" || len(c.operands) == 0 {
		return reason
	}
	program := c.operands[0]
	_, printed, _ := strings.Cut(program.text, "print")
	holds := func(s string) bool { return strings.Contains(program.text, s) }
	if !program.known || strings.ContainsAny(strings.ReplaceAll(printed, "||", ""), ">|") ||
		slices.ContainsFunc([]string{"system", "getline", "extension", "ARGV", "SYMTAB", "@", "\\\n"}, holds) {
		return "has a program that may run commands or write files (put any > or | before the first print)"
	}
	for _, file := range c.operands[1:] {
		if file.mayBeOption() || file.mayStartWith("/inet") { // gawk's name for a socket
			return unknownWord(file)
		}
	}
	return ""
}
