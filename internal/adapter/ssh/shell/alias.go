package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// aliasBudget bounds, in bytes, the spellings made for one text.
	aliasBudget = 32 * MaxLength
	// aliasCost is the least that one costs, which bounds their number and nesting.
	aliasCost = 512
)

// aliases spells a command in the ways that a deny rule might, and likewise the
// commands that it runs. inputs are its here-documents.
func (w *walker) aliases(args []word, inputs []string) []string {
	if len(args) == 0 {
		return nil
	}
	line := spell(args)
	if *w.budget -= aliasCost + 2*len(line); *w.budget < 0 {
		w.err = errTooComplex
		return nil
	}
	name := path.Base(args[0].spelling)
	found := []string{line, name + line[len(args[0].spelling):]}
	script := func(text string) {
		for _, c := range classify(text, syntax.LangBash, w.budget) {
			found = append(append(found, c.Text), c.Aliases...)
		}
		if *w.budget -= aliasCost + len(text); *w.budget < 0 {
			w.err = errTooComplex
		}
	}

	switch args = args[1:]; name {
	case "eval":
		script(spell(args))
	case "watch":
		script(spell(skipOptions(args, "-n --interval", 0)))
	case "sh", "bash", "dash", "ash", "ksh", "zsh", "su", "runuser":
		if i := slices.IndexFunc(args, isCommandOption); i >= 0 && i+1 < len(args) {
			inputs = []string{args[i+1].spelling}
		}
		for _, text := range inputs {
			script(text)
		}
	case "find":
		for i, arg := range args {
			if arg.in("-exec -execdir -ok -okdir") && w.err == nil {
				command := args[i+1:]
				if end := slices.IndexFunc(command, func(a word) bool { return a.in("; +") }); end >= 0 {
					command = command[:end]
				}
				found = append(found, w.aliases(command, nil)...)
			}
		}
	case "git", "kubectl", "docker", "systemctl":
		// So that `git push*` catches `git -C dir push`.
		const valued = "-C -c -n -H --namespace --context --kubeconfig --git-dir --work-tree"
		found = append(found, name+" "+spell(skipOptions(args, valued, 0)))
	default:
		if valued, operands, ok := runsAnother(name); ok {
			command := skipOptions(args, valued, operands)
			if name == "xargs" && len(command) > 0 {
				command = append(slices.Clip(command), literal("{}")) // so that `rm *` catches `xargs rm`
			}
			found = append(found, w.aliases(command, inputs)...)
		}
	}
	return found
}

func isCommandOption(arg word) bool {
	return arg.is("--command") || arg.mayBeOption() && !strings.HasPrefix(arg.text, "--") && strings.Contains(arg.text, "c")
}

// runsAnother describes a program that runs its arguments: which of its options
// take a value, and how many operands come before the command.
func runsAnother(name string) (valued string, operands int, ok bool) {
	switch name {
	case "sudo", "doas":
		return "-u -g -C -D -p -R -r -t -T -U --user --group --chdir", 0, true
	case "env":
		return "-u -C --unset --chdir", 0, true
	case "nice", "ionice":
		return "-n -c --adjustment --class --classdata", 0, true
	case "timeout":
		return "-k -s --kill-after --signal", 1, true
	case "xargs":
		return "-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file", 0, true
	case "stdbuf":
		return "-i -o -e", 0, true
	case "time", "exec":
		return "-f -o -a", 0, true
	case "chroot", "flock", "taskset", "chrt":
		return "-w -E --timeout", 1, true
	case "command", "builtin", "nohup", "setsid", "busybox":
		return "", 0, true
	}
	return "", 0, false
}

// skipOptions returns what follows the leading options, assignments and operands.
func skipOptions(args []word, valued string, operands int) []word {
	for ; len(args) > 0; args = args[1:] {
		text := args[0].spelling
		switch name, _, assigns := strings.Cut(text, "="); {
		case listed(valued, text) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(text, "-"):
		case assigns && syntax.ValidName(name):
		case operands > 0:
			operands--
		default:
			return args
		}
	}
	return nil
}

func spell(args []word) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg.spelling
	}
	return strings.Join(words, " ")
}
