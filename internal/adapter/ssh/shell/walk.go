package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A walker visits every node of one text.
type walker struct {
	source   string
	commands []Command
	// hidden says why the text may run more than commands.
	hidden string
	// err is set if a limit cut the walk short.
	err    error
	depth  int
	budget *int
}

func (w *walker) text(n syntax.Node) string { return w.source[n.Pos().Offset():n.End().Offset()] }

func (w *walker) hide(what string) {
	w.hidden = cmp.Or(w.hidden, "it uses "+what+", which can run commands that the text does not show")
}

func (w *walker) visit(node syntax.Node) bool {
	if node == nil {
		w.depth--
		return true
	}
	if w.depth >= maxDepth || len(w.commands) > maxCommands || *w.budget < 0 {
		w.err = errTooComplex
	}
	if w.err != nil {
		return false
	}
	w.depth++
	switch n := node.(type) {
	case *syntax.File:
		w.checkContinuations()
	case *syntax.Stmt:
		w.statement(n)
	case *syntax.Comment:
		// Where the parser and Bash disagree on what a comment covers.
		at := n.Hash.Offset()
		if at > 0 && !strings.ContainsAny(w.source[at-1:at], " \t\n;") || strings.HasSuffix(strings.TrimSuffix(n.Text, "\n"), `\`) {
			w.hide("a comment that touches a word or ends in a backslash")
		}
	case *syntax.CmdSubst:
		if n.TempFile || n.ReplyVar || n.Backquotes && strings.ContainsAny(w.text(n), "\\#'\"\n") {
			w.hide("a substitution that shells read differently (write $(…) instead)")
		}
	case *syntax.ParamExp:
		if !w.plainParameter(n) {
			w.hide(fmt.Sprintf("the expansion %.40s", w.text(n)))
		}
	case *syntax.ArithmExp:
		// A variable's value is evaluated in turn, substitutions and all.
		if strings.Trim(w.text(n)[1:], "0123456789 +-*/%()") != "" {
			w.hide("arithmetic on variables")
		}
	case *syntax.Assign:
		if n.Index != nil || n.Array != nil {
			w.hide("an array")
		}
	case *syntax.UnaryTest:
		if n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar {
			w.hide("a test on a variable's name")
		}
	case *syntax.BinaryTest:
		if !listed("= == != < > && || -nt -ot -ef", n.Op.String()) {
			w.hide("the test " + n.Op.String() + " in [[ ]]")
		}
	case *syntax.FuncDecl:
		w.hide("a function")
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		w.hide("arithmetic on variables")
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.TimeClause,
		*syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.WordIter, *syntax.CaseClause, *syntax.CaseItem,
		*syntax.TestClause, *syntax.ParenTest, *syntax.Redirect, *syntax.ProcSubst,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted,
		*syntax.BinaryArithm, *syntax.UnaryArithm, *syntax.ParenArithm:
	default:
		w.hide(fmt.Sprintf("the syntax %.40q", w.text(n)))
	}
	return true
}

// checkContinuations looks for a line joined inside a word, where Bash can
// make an operator such as $( of the two halves.
func (w *walker) checkContinuations() {
	for line := range strings.Lines(w.source) {
		if rest, ok := strings.CutSuffix(line, "\\\n"); ok && !strings.HasSuffix(rest, " ") && !strings.HasSuffix(rest, "\t") {
			w.hide("a line continuation with no space before it")
		}
	}
}

// plainParameter admits $x, ${#x}, and a default, trim or replacement that is bare text.
func (w *walker) plainParameter(p *syntax.ParamExp) bool {
	if p.Excl || p.Index != nil || p.Slice != nil || p.Names != 0 || p.Param == nil {
		return false
	}
	if p.Exp != nil && !listed("- :- + :+ ? :? # ## % %% ^ ^^ , ,,", p.Exp.Op.String()) {
		return false
	}
	return p.Exp == nil && p.Repl == nil || !strings.ContainsAny(w.text(p)[2:], "$`'\"\\(){\n")
}

// statement records a simple command. A compound one is recorded only for what
// it does itself, since the walk goes on to the commands inside it.
func (w *walker) statement(s *syntax.Stmt) {
	var front, middle, back, inputs []string
	var reason string
	for _, r := range s.Redirs {
		text, why, inert := w.redirect(r)
		if reason = cmp.Or(reason, why); inert {
			back = append(back, text)
		} else {
			front = append(front, text)
		}
		if r.Hdoc != nil {
			inputs = append(inputs, w.word(r.Hdoc).spelling)
		} else if r.Op == syntax.WordHdoc {
			inputs = append(inputs, w.word(r.Word).spelling)
		}
	}
	if s.Background {
		reason = cmp.Or(reason, "& leaves a command running after the call")
	}

	var aliases []string
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		args := make([]word, len(cmd.Args))
		for i, arg := range cmd.Args {
			args[i] = w.word(arg)
			middle = append(middle, w.text(arg))
		}
		for _, a := range cmd.Assigns {
			front = append(front, w.text(a))
			reason = cmp.Or(reason, w.assignment(a, args))
		}
		if len(args) > 0 {
			reason = cmp.Or(reason, inspect(args, 0))
			aliases = append(w.aliases(args, inputs), strings.Join(middle, " "))
		}
	case *syntax.DeclClause:
		middle = append(middle, w.text(cmd))
		for _, a := range cmd.Args {
			if cmd.Variant.Value != "export" || a.Name == nil || !harmlessEnvironment(a.Name.Value, w.word(a.Value)) {
				reason = cmp.Or(reason, cmd.Variant.Value+" can change what later commands do")
			}
		}
	case nil:
	default:
		if loop, ok := cmd.(*syntax.ForClause); ok {
			if each, ok := loop.Loop.(*syntax.WordIter); ok {
				reason = cmp.Or(reason, variable(each.Name.Value))
			}
		}
		if reason == "" && len(front) == 0 && !isTest(cmd) {
			return
		}
		middle = append(middle, w.text(cmd))
	}

	text := strings.Join(slices.Concat(front, middle, back), " ")
	if len(s.Redirs) > 0 {
		aliases = append(aliases, strings.Join(slices.Concat(middle, front, back), " "))
	}
	slices.Sort(aliases)
	aliases = slices.DeleteFunc(slices.Compact(aliases), func(alias string) bool { return alias == text })
	w.commands = append(w.commands, Command{Text: text, Aliases: aliases, Reason: reason})
}

func isTest(cmd syntax.Command) bool {
	_, ok := cmd.(*syntax.TestClause)
	return ok
}

// redirect returns a redirection's text, why it does more than read, and
// whether it only joins or drops streams.
func (w *walker) redirect(r *syntax.Redirect) (text, reason string, inert bool) {
	target, op, gap := w.word(r.Word), r.Op.String(), " "
	if r.Op == syntax.DplIn || r.Op == syntax.DplOut {
		gap = ""
	}
	text = op + gap + w.text(r.Word)
	if r.N != nil {
		text = r.N.Value + text
	}
	switch {
	case r.N != nil && !digits(r.N.Value):
	case gap == "" && target.known && (digits(target.text) || target.text == "-"):
		return text, "", true
	case listed("> >> &> &>> <", op) && target.is("/dev/null"):
		return text, "", true
	case r.Op == syntax.WordHdoc:
		return text, "", false
	case r.Op == syntax.RdrIn && !target.mayStartWith("/dev/tcp/") && !target.mayStartWith("/dev/udp/"):
		return text, "", false
	case r.Op == syntax.RdrIn:
		return text, fmt.Sprintf("%.80s may open a network connection", text), false
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc:
		if r.Hdoc != nil {
			text += "\n" + w.text(r.Hdoc)
		}
		return text, "a here-document is not inspected", false
	}
	return text, fmt.Sprintf("%.80s writes to a file", text), false
}

// assignment says why a is not harmless in front of args, which may be none.
func (w *walker) assignment(a *syntax.Assign, args []word) string {
	name := a.Name.Value
	switch {
	case !a.Append && harmlessEnvironment(name, w.word(a.Value)):
		return ""
	case len(args) == 0:
		return variable(name)
	case name == "IFS" && args[0].is("read"):
		return ""
	}
	return fmt.Sprintf("setting %.80s can change what a program does", name)
}

func harmlessEnvironment(name string, value word) bool {
	if listed("PAGER GIT_PAGER SYSTEMD_PAGER", name) {
		return value.is("") || value.is("cat")
	}
	// A locale with a slash is loaded from that path, and one with a charset
	// other than UTF-8 changes how the shell reads the rest of the text.
	if name == "LANG" || strings.HasPrefix(name, "LC_") {
		return value.known && !strings.Contains(value.text, "/") && (listed("C POSIX", value.text) || strings.HasSuffix(value.text, ".UTF-8"))
	}
	return value.known && listed("TZ TERM NO_COLOR COLUMNS LINES", name)
}

// variable says why a script may not set name. By convention the names that
// steer the shell and programs are in upper case, proxies aside.
func variable(name string) string {
	if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" && !strings.HasSuffix(name, "_proxy") {
		return ""
	}
	return fmt.Sprintf("setting %.80s can change what later commands do (use a lower-case name)", name)
}
