package shell

import (
	"fmt"
	"strings"
)

// options lists a program's harmless options, separated by space:
//
//	-abc     -a, -b and -c, which take no value
//	-kt=     -k and -t, whose value is attached or is the next word
//	-bn?     -b and -n, whose value, if any, is attached
//	--name   with no value, or with one after an equals sign
//	--name=  with a value, which may be the next word
//
// Abbreviations of long options are not accepted. Mark with = only what is sure
// to take the next word, since that word goes unchecked.
type options string

// A call is a program's arguments, taken apart.
type call struct {
	operands []word
	// given holds each option that was seen, with its value if it has one.
	given []option
}

type option struct {
	name  string
	value word
}

func (c call) has(names string) bool { return len(c.values(names)) > 0 }

func (c call) values(names string) (values []word) {
	for _, o := range c.given {
		if listed(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// arity returns how the option takes a value: 0, '=' or '?'.
func (o options) arity(name string) (kind byte, ok bool) {
	long := strings.HasPrefix(name, "--")
	for entry := range strings.FieldsSeq(string(o)) {
		kind = 0
		if last := entry[len(entry)-1]; last == '=' || last == '?' {
			kind, entry = last, entry[:len(entry)-1]
		}
		if long && entry == name || !long && !strings.HasPrefix(entry, "--") && strings.Contains(entry[1:], name[1:]) {
			return kind, true
		}
	}
	return 0, false
}

// parse reads options wherever they stand, as GNU programs do.
func (o options) parse(args []word) (call, string) { return o.read(args, false) }

// leading reads the options before the first operand, such as a subcommand.
func (o options) leading(args []word) (call, string) { return o.read(args, true) }

// check is parse for a program whose operands do not matter.
func (o options) check(args []word) string { return o.atMost(-1, args) }

// atMost is check for a program to which a further operand is something to
// write or set. A negative limit is none.
func (o options) atMost(limit int, args []word) string {
	c, reason := o.parse(args)
	for i, operand := range c.operands {
		if reason == "" && limit >= 0 && (i >= limit || !operand.single) {
			return fmt.Sprintf("may write or set something when given %.40q", operand.spelling)
		}
	}
	return reason
}

func (o options) read(args []word, stopAtOperand bool) (c call, reason string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg.is("--"):
			// A listed option may take a value that the list does not know of, and
			// this could be it. Then what follows is still read as options.
			if i == 0 || !args[i-1].mayBeOption() {
				c.operands = append(c.operands, args[i+1:]...)
				return c, ""
			}
			continue
		case !arg.mayBeOption() && stopAtOperand:
			c.operands = args[i:]
			return c, ""
		case !arg.mayBeOption():
			c.operands = append(c.operands, arg)
			continue
		}
		wantsValue, reason := o.readOne(&c, arg)
		if reason != "" {
			return c, reason
		}
		if wantsValue && i+1 < len(args) {
			i++
			if !args[i].single {
				return c, unknownWord(args[i])
			}
			c.given[len(c.given)-1].value = args[i]
		}
	}
	return c, ""
}

// readOne reads a long option or a cluster of short ones.
func (o options) readOne(c *call, arg word) (wantsValue bool, reason string) {
	rest := func(text string) word {
		return word{text: text, known: arg.known, single: true, spelling: text}
	}
	if strings.HasPrefix(arg.text, "--") {
		name, value, attached := strings.Cut(arg.text, "=")
		if !arg.known && !attached {
			return false, unknownWord(arg)
		}
		kind, ok := o.arity(name)
		if !ok {
			return false, unknownOption(name)
		}
		c.given = append(c.given, option{name, rest(value)})
		return kind == '=' && !attached, ""
	}
	for i := 1; i < len(arg.text); i++ {
		name, value := "-"+arg.text[i:i+1], arg.text[i+1:]
		kind, ok := o.arity(name)
		if !ok {
			return false, unknownOption(name)
		}
		if kind == 0 {
			c.given = append(c.given, option{name: name})
			continue
		}
		if value == "" && !arg.known {
			break // an empty value would make the next word the value
		}
		c.given = append(c.given, option{name, rest(value)})
		return kind == '=' && value == "", ""
	}
	if !arg.known {
		return false, unknownWord(arg)
	}
	return false, ""
}

func unknownOption(name string) string {
	return fmt.Sprintf("has an option, %.40q, that is not known to be harmless", name)
}

func unknownWord(arg word) string {
	return fmt.Sprintf("has an argument, %.40q, that could expand to anything (spell it out, or quote it and start it with ./)", arg.spelling)
}

// subcommand returns the name that follows the global options, and what follows
// it. No other option may come first, since it might take the name as its value.
func subcommand(global options, args []word) (name string, rest []word, reason string) {
	c, reason := global.leading(args)
	switch {
	case reason != "" || len(c.operands) == 0:
		return "", nil, reason
	case !c.operands[0].known || c.operands[0].text == "":
		return "", nil, unknownWord(c.operands[0])
	}
	return c.operands[0].text, c.operands[1:], ""
}

func unknownSubcommand(name string) string {
	return fmt.Sprintf("%.40s is not known to only inspect", name)
}

// verbs checks a program whose first operand, if any, must be one of names.
func (o options) verbs(names string, args []word) string {
	c, reason := o.parse(args)
	if reason == "" && len(c.operands) > 0 && !c.operands[0].in(names) {
		return unknownSubcommand(c.operands[0].spelling)
	}
	return reason
}

// only checks a program whose arguments must each be one of names.
func only(names string, args []word) string {
	for _, arg := range args {
		if !arg.in(names) {
			return unknownSubcommand(arg.spelling)
		}
	}
	return ""
}
