package shell

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// maxWrappers bounds commands that run commands, as in `nice timeout 5 ls`.
const maxWrappers = 8

// anyArguments are the programs to which no argument means a change.
const anyArguments = `: true false echo pwd cd exit break continue sleep type
	cat tac head tail nl wc cut tr paste join comm fold fmt rev column expand unexpand od hexdump strings seq numfmt expr
	grep egrep fgrep zcat bzcat xzcat cmp jq
	ls stat du df readlink realpath basename dirname namei getfacl lsattr
	md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum
	id whoami groups who w users last uname arch nproc uptime free printenv locale getconf which whereis tty cal
	ps pgrep pidof pstree pmap pwdx vmstat iostat mpstat netstat ipcs
	lsblk lscpu lsmem lsmod lsns lslocks lsusb findmnt mountpoint lsb_release systemd-detect-virt sw_vers vm_stat`

// inspect says why a command is not known to only inspect.
func inspect(args []word, wrappers int) string {
	if !args[0].known {
		return fmt.Sprintf("what %.40q names is not known until it runs", args[0].spelling)
	}
	dir, name := path.Split(args[0].text)
	if dir != "" && !listed("/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/", dir) {
		return fmt.Sprintf("%.80s is not a system program", args[0].text)
	}
	if wrappers > maxWrappers {
		return errTooComplex.Error()
	}
	var inner [][]word
	var reason string
	switch name {
	case "find":
		inner, reason = find(args[1:])
	case "timeout", "nice", "time", "env", "xargs", "command":
		inner, reason = wrapper(name, args[1:])
	default:
		reason = program(name, args[1:])
	}
	if reason != "" {
		return fmt.Sprintf("%.80s %s", name, reason)
	}
	for _, command := range inner {
		reason = cmp.Or(reason, inspect(command, wrappers+1))
	}
	return reason
}

// wrapper returns the command, if any, that a harmless wrapper runs.
func wrapper(name string, args []word) ([][]word, string) {
	var harmless options
	switch name {
	case "timeout":
		harmless = "-v -ks= --signal= --kill-after= --preserve-status --foreground --verbose"
	case "nice":
		harmless = "-n= --adjustment="
	case "time":
		harmless = "-pv"
	case "xargs":
		harmless = "-0rt -dILnP= --null --no-run-if-empty --max-args= --delimiter="
	case "command":
		harmless = "-vV"
	}
	c, reason := harmless.leading(args)
	command := c.operands
	switch {
	case reason != "":
		return nil, reason
	case name == "command" && c.has("-v -V"):
		return nil, ""
	case name == "timeout" && len(command) > 0:
		if !command[0].single {
			return nil, unknownWord(command[0])
		}
		command = command[1:]
	case name == "env":
		for len(command) > 0 && command[0].known && strings.Contains(command[0].text, "=") {
			if variable, value, _ := strings.Cut(command[0].text, "="); !harmlessEnvironment(variable, literal(value)) {
				return nil, fmt.Sprintf("sets %.80s, which can change what a program does", variable)
			}
			command = command[1:]
		}
	case name == "xargs" && len(command) > 0:
		for _, mark := range c.values("-I") {
			if !mark.known {
				return nil, unknownWord(mark)
			}
			command = substitute(command, mark.text, word{single: true, spelling: mark.text})
		}
		command = append(slices.Clip(command), word{spelling: "its input"})
	}
	if len(command) == 0 {
		return nil, ""
	}
	return [][]word{command}, ""
}

// substitute forgets what is known of the words in which a program replaces mark.
func substitute(command []word, mark string, with word) []word {
	command = slices.Clone(command)
	for i, arg := range command {
		if arg.is(mark) {
			command[i] = with
		} else if !arg.known || strings.Contains(arg.text, mark) {
			command[i] = word{spelling: arg.spelling}
		}
	}
	return command
}

func program(name string, args []word) string {
	if listed(anyArguments, name) {
		return ""
	}
	if harmless, operands := simple(name); harmless != "" {
		return (harmless + " --help --version").atMost(operands, args)
	}
	switch name {
	case "test", "[":
		return test(name, args)
	case "printf":
		return printf(args)
	case "read":
		return read(args)
	case "set":
		return only("-e -u -x -eu -ex -eux -o -eo -euo -euxo +e +u +x pipefail", args)
	case "date":
		return date(args)
	case "sed":
		return sed(args)
	case "awk", "gawk", "mawk":
		return awk(args)
	case "git":
		return git(args)
	case "docker", "podman":
		return docker(args)
	case "docker-compose":
		return compose(args)
	case "kubectl":
		return kubectl(args)
	case "helm":
		return helm(args)
	}
	return system(name, args)
}

// simple returns the harmless options of a program that needs no other check,
// and how many operands it may have, which is -1 for any number.
func simple(name string) (options, int) {
	switch name {
	case "sort":
		return `-bcCdfghiMmnRrsuVz -ktS= --key= --field-separator= --numeric-sort --human-numeric-sort --general-numeric-sort
			--version-sort --reverse --unique --stable --ignore-case --ignore-leading-blanks --zero-terminated --check`, -1
	case "uniq":
		return "-cdDiuz -fsw= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars=", 1
	case "diff":
		return `-abBcdEiNpqrstuwyZ -CIUWx= --brief --recursive --unified --context --side-by-side --suppress-common-lines --color
			--ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-case --new-file --exclude= --width=`, -1
	case "zgrep":
		return "-acEFhHiLlnoPqsvwx -ABCem=", -1
	case "rg":
		return `-0abcFHhIiLlNnoPpqSsUuvwx -ABCdefgMmrTt= --files --hidden --no-ignore --glob= --iglob= --type= --type-not= --count
			--ignore-case --smart-case --fixed-strings --line-number --no-line-number --no-heading --heading --only-matching --json
			--files-with-matches --max-count= --max-depth= --max-columns= --context= --color= --sort= --stats --multiline`, -1
	case "file":
		return "-bhikLNs --brief --mime --mime-type --mime-encoding --dereference", -1
	case "tree":
		return "-aCdDfFghiJlnpQrstuvx -ILP --dirsfirst --du --noreport --prune --gitignore", -1
	case "base64":
		return "-d -w= --decode --wrap=", 1
	case "hostname":
		return "-AadfIis --fqdn --short --domain --ip-address --all-ip-addresses", 0
	case "top":
		return "-1bcHiS -dnopuU= -w?", -1
	case "ss":
		return `-046aeHilmnoOprsStuwxZ -Af= --all --listening --numeric --processes --tcp --udp --unix --summary --extended --info
			--memory --no-header --ipv4 --ipv6`, -1
	case "lsof":
		return "-abEKlnNPRtUVw -cdpu= -iFsL?", -1
	case "fuser":
		return "-46amuv -n=", -1
	case "lspci":
		return "-Dkmntv -ds=", 0
	case "pidstat":
		return "-dhlrstuvwI -Cp=", -1
	case "sar":
		return "-AbBdpqrSuwW -nP= -efs", -1
	case "dmesg":
		return `-dekPrtTuwxH -fl= -L? --ctime --human --kernel --decode --notime --nopager --follow --level= --facility= --since=
			--until= --time-format= --color`, 0
	case "journalctl":
		return `-aefklmNqrx0123456789 -DFgoptSuU= -bn? --unit= --user-unit= --identifier= --priority= --facility= --since= --until=
			--grep= --output= --output-fields= --field= --directory= --file= --cursor= --after-cursor= --lines --boot --no-pager
			--no-hostname --no-tail --reverse --follow --pager-end --catalog --dmesg --utc --quiet --all --full --merge --user --system
			--list-boots --disk-usage --case-sensitive --show-cursor --fields`, -1
	case "mount":
		return "-l -t=", 0
	case "swapon":
		return "-s --show --summary --noheadings --bytes --raw", 0
	case "route":
		return "-46en", 0
	case "arp":
		return "-aen -i=", 0
	case "ulimit":
		return "-acdflmnstuvHS", 0
	case "iptables-save", "ip6tables-save":
		return "-c -t=", 0
	case "dpkg-query":
		return "-lLsSW -f= --list --listfiles --status --search --show --showformat=", -1
	}
	return "", 0
}

// test keeps out -v, with which Bash evaluates an array's subscript.
func test(name string, args []word) string {
	if name == "[" && len(args) > 0 && args[len(args)-1].is("]") {
		args = args[:len(args)-1]
	}
	if len(args) > 0 && args[0].is("!") {
		args = args[1:]
	}
	operands := len(args) == 2 && args[0].known && !args[0].in("-v -R") ||
		len(args) == 3 && args[1].in("= == != -eq -ne -lt -le -gt -ge -nt -ot -ef")
	for _, arg := range args {
		if arg.in("-v -R") {
			return unknownOption(arg.text)
		} else if !arg.known && arg.mayBeOption() && (!arg.single || !operands) {
			return unknownWord(arg)
		}
	}
	return ""
}

// printf keeps out -v and %n, which set variables.
func printf(args []word) string {
	if len(args) > 0 && args[0].is("--") {
		args = args[1:]
	} else if len(args) > 0 && args[0].mayBeOption() {
		return unknownOption(args[0].spelling)
	}
	if len(args) == 0 {
		return ""
	} else if !args[0].known {
		return unknownWord(args[0])
	}
	for _, directive := range strings.Split(args[0].text, "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "#'-+ 0123456789.*hjlLtz"), "n") {
			return unknownOption("%n")
		}
	}
	return ""
}

func read(args []word) string {
	c, reason := options("-r -dn=").leading(args)
	for _, name := range c.operands {
		if !name.known || variable(name.text) != "" {
			return fmt.Sprintf("sets %.40q (use a lower-case name)", name.spelling)
		}
	}
	return reason
}

// date sets the clock when its operand is not a format.
func date(args []word) string {
	c, reason := options("-Ru -dr= -I? --date= --reference= --utc --universal --iso-8601 --rfc-3339= --rfc-email").parse(args)
	for _, operand := range c.operands {
		if !strings.HasPrefix(operand.text, "+") {
			return fmt.Sprintf("sets the clock when given %.40q", operand.spelling)
		}
	}
	return reason
}
