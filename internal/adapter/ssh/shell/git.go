package shell

import (
	"cmp"
	"strings"
)

// gitHistory are the options of the commands that list or compare. Left out
// are --output, --ext-diff and --show-signature.
const gitHistory options = `-0123456789abcEFgimprRstuwz -nGLS= -BCMU?
	--oneline --graph --decorate --no-decorate --pretty --format --date= --abbrev --abbrev-commit --no-abbrev --color --no-color
	--all --branches --tags --remotes --max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep=
	--all-match --invert-grep --regexp-ignore-case --merges --no-merges --first-parent --reverse --topo-order --date-order
	--follow --left-right --cherry --cherry-pick --ancestry-path --simplify-by-decoration --parents --count --source --no-walk
	--patch --no-patch --stat --numstat --shortstat --dirstat --summary --raw --name-only --name-status --diff-filter= --unified
	--cached --staged --merge-base --no-index --word-diff --color-words --ignore-all-space --ignore-space-change --check
	--find-renames --no-renames --relative --quiet --exit-code --no-ext-diff --no-textconv --no-commit-id --submodule`

func git(args []word) string {
	name, args, reason := subcommand("-P -C= --no-pager --no-optional-locks --version", args)
	switch name {
	case "", "version":
		return reason
	case "log", "show", "diff", "diff-tree", "rev-list":
		return gitHistory.check(args)
	case "shortlog":
		return options("-ens --summary --numbered --email --all --no-merges --since= --until=").check(args)
	case "status":
		return options("-bsvz -u? --short --branch --porcelain --long --verbose --untracked-files --ignored --show-stash").check(args)
	case "blame":
		return options("-beflnpstw -L= -CM? --porcelain --line-porcelain --date= --since=").check(args)
	case "grep":
		return options(`-acEFhHiIlLnoPqvwW -ABCem= --cached --untracked --line-number --ignore-case --count --name-only
			--files-with-matches --fixed-strings --extended-regexp --heading --color --no-color`).check(args)
	case "rev-parse":
		return options(`-q --short --verify --quiet --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix --git-dir
			--is-inside-work-tree --is-bare-repository --is-shallow-repository`).check(args)
	case "describe":
		return options("--tags --all --always --long --dirty --abbrev --contains --exact-match --match=").check(args)
	case "ls-files", "ls-tree":
		return options(`-cdilmorstuz --cached --deleted --modified --others --ignored --stage --exclude-standard --name-only
			--long --full-name`).check(args)
	case "cat-file", "merge-base", "show-ref", "name-rev", "count-objects", "check-ignore", "cherry":
		return options("-eHpstv --is-ancestor --heads --tags --name-only").check(args)
	case "for-each-ref":
		return options("--format= --sort= --count= --contains --merged --no-merged --points-at=").check(args)
	case "branch", "tag":
		// An operand is a name to create, unless an option makes it a filter.
		listing := options("-l --list --contains --no-contains --merged --no-merged --points-at= --sort= --format= --color --no-color")
		if name == "branch" {
			listing += " -arv --all --remotes --verbose --show-current"
		} else {
			listing += " -n?"
		}
		c, reason := listing.parse(args)
		if reason == "" && len(c.operands) > 0 && !c.has("-l --list --contains --no-contains --merged --no-merged --points-at") {
			return name + " creates one when given a name (add --list to filter)"
		}
		return reason
	case "config":
		c, reason := options("-l --list --get --get-all --get-regexp --global --local --system --show-origin --show-scope").leading(args)
		if reason == "" && !c.has("-l --list --get --get-all --get-regexp") && (len(c.operands) != 1 || !isKey(c.operands[0])) {
			return "config may set a value (use --get)"
		}
		return cmp.Or(reason, options("").check(c.operands))
	case "remote":
		return options("-v --verbose").verbs("get-url", args)
	case "reflog":
		if len(args) > 0 && args[0].in("show HEAD") {
			return gitHistory.check(args[1:])
		}
		return gitHistory.atMost(0, args)
	case "stash", "worktree", "submodule":
		if len(args) > 0 && args[0].known && listed("stash/list stash/show worktree/list submodule/status", name+"/"+args[0].text) {
			return (gitHistory + " --porcelain --recursive").check(args[1:])
		}
	}
	return unknownSubcommand(name)
}

// isKey tells a setting's name from a subcommand such as edit.
func isKey(arg word) bool { return arg.known && strings.Contains(arg.text, ".") }
