package shell

import (
	"cmp"
	"strings"
)

// system checks the tools that both show and change a machine's services,
// network and packages.
func system(name string, args []word) string {
	switch name {
	case "systemctl":
		return options(`-alqr -noptP= --all --full --quiet --user --system --failed --no-pager --no-legend --plain --value --reverse
			--type= --state= --property= --lines= --output= --version`).verbs(`status show cat is-active is-enabled is-failed
			is-system-running get-default list-units list-unit-files list-timers list-sockets list-jobs list-dependencies`, args)
	case "hostnamectl", "timedatectl", "localectl", "resolvectl", "networkctl", "loginctl", "coredumpctl":
		return options("-al --all --no-pager --no-legend").verbs(`status show list info timesync-status statistics list-timezones
			list-sessions list-users`, args)
	case "systemd-analyze":
		return options("--no-pager").verbs("time blame critical-chain", args)
	case "service":
		if len(args) == 2 && isName(args[0]) && args[1].is("status") {
			return ""
		}
		return exactly(args, "--status-all")
	case "ifconfig":
		if len(args) == 1 && isName(args[0]) {
			return ""
		}
		return exactly(args, "", "-a", "-s")
	case "supervisorctl":
		return first("status pid version", "", args)
	case "crontab":
		c, reason := options("-l -u=").parse(args)
		if reason == "" && (!c.has("-l") || len(c.operands) > 0) {
			return "replaces the table unless given -l"
		}
		return reason
	case "sysctl":
		c, reason := options("-aenN --all --values --names").parse(args)
		for _, key := range c.operands {
			if !key.known || strings.Contains(key.text, "=") {
				return "may set a value"
			}
		}
		return reason
	case "getent":
		return first("passwd group services protocols", "", args)
	case "ip":
		return ip(args)
	case "iptables", "ip6tables":
		c, reason := options("-nvxLS -t= --list --list-rules --numeric --verbose --line-numbers --table=").parse(args)
		if reason == "" && !c.has("-L -S --list --list-rules") {
			return "is not known to only inspect without -L or -S"
		}
		return reason
	case "nft":
		return exactly(args, "list ruleset", "list tables")
	case "ufw":
		return exactly(args, "status", "status verbose", "status numbered")
	case "apt":
		return first("list show policy", "-a --installed --upgradable --all-versions", args)
	case "apt-cache":
		return first("policy show search depends rdepends madison", "--installed --names-only", args)
	case "dpkg":
		return first("-l -L -s -S --list --listfiles --status --search --get-selections --print-architecture", "", args)
	case "rpm":
		// rpm expands macros, which can run commands, in some operands, and fetches URLs.
		for _, arg := range args {
			if !arg.known || strings.ContainsAny(arg.text, "%:") {
				return unknownWord(arg)
			}
		}
		return first("-q -qa -qi -ql -qf -qc", "--last", args)
	case "pip", "pip3":
		return first("list show freeze --version", "--format=", args)
	case "nginx":
		return exactly(args, "-v", "-V") // -t creates its log and pid files
	case "java":
		return exactly(args, "-version", "--version")
	case "openssl":
		if len(args) > 0 && args[0].is("x509") {
			return x509(args[1:])
		}
		return exactly(args, "version", "version -a")
	case "nvidia-smi":
		return options("-Lq -i= --query-gpu --query-compute-apps --format").atMost(0, args)
	case "python", "python3", "node", "npm", "ruby", "perl", "php", "bash", "gcc", "make", "curl", "psql", "mysql", "redis-server":
		return exactly(args, "--version")
	}
	return notKnown
}

const notKnown = "is not a known inspection command"

func isName(arg word) bool {
	return arg.known && !arg.mayBeOption() && !strings.Contains(arg.text, "/")
}

// exactly checks that the arguments are one of the given lines.
func exactly(args []word, lines ...string) string {
	for _, line := range lines {
		fields := strings.Fields(line)
		same := len(fields) == len(args)
		for i := 0; same && i < len(args); i++ {
			same = args[i].is(fields[i])
		}
		if same {
			return ""
		}
	}
	return notKnown + " with these arguments"
}

// first checks a program whose first argument must be one of verbs.
func first(verbs string, rest options, args []word) string {
	if len(args) == 0 || !args[0].in(verbs) {
		return notKnown + " with these arguments"
	}
	return rest.check(args[1:])
}

// ip takes any prefix of a verb, and `ip link s` is set, so verbs are spelled out.
func ip(args []word) string {
	for len(args) > 0 && args[0].in("-4 -6 -br -brief -c -color -d -details -j -json -o -oneline -p -pretty -s -stats") {
		args = args[1:]
	}
	if len(args) == 0 || !args[0].in("a addr address l link r ro route n neigh neighbor neighbour rule maddr netns") {
		return notKnown + " with these arguments"
	} else if len(args) == 1 {
		return ""
	}
	return first("show list ls get", "", args[1:])
}

func x509(args []word) (reason string) {
	for i := 0; i < len(args); i++ {
		if args[i].in("-in -inform -ext -checkend") && i+1 < len(args) && args[i+1].single {
			i++
		} else {
			reason = cmp.Or(reason, only("-noout -text -dates -startdate -enddate -subject -issuer -serial -fingerprint -sha256", args[i:i+1]))
		}
	}
	return reason
}
