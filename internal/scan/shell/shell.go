// Package shell lists the commands of a shell script, with what the script does with each result.
//
// It follows variables, functions, "sh -c" and scripts that call scripts. It runs nothing.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// These limits bound the parser's recursion, and scripts or functions that call each other.
const (
	MaxScriptSize = 128 << 10
	maxDepth      = 8
	maxCommands   = 20_000
)

// Computed stands in a word for text that is known only when the script runs.
const Computed = "__computed__"

// ReplaceComputed puts a text in place of each part of a word that is known only when the script runs.
func ReplaceComputed(word, text string) string {
	return computedPart().ReplaceAllLiteralString(word, text)
}

var computedPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(Computed + `(\d+_)?`) })

// Goal says which result of a command ends the loop around it.
type Goal int

// A command whose result does not decide anything has the zero Goal.
const (
	Success Goal = 1
	Failure Goal = -1
)

// Loop is a while, until or for loop.
type Loop struct {
	// Open is true for a while or until loop, and false for a loop over items or lines.
	Open bool
	// Header holds the words that say how often a for loop runs, with the arguments of seq.
	Header   []string
	Commands []*Command
}

// Command is a simple command. A test, in either kind of brackets, has the name "test".
type Command struct {
	// Name is the program without its folder.
	Name string
	Args []string
	// Loop is the innermost loop around the command, or nil.
	Loop *Loop
	Goal Goal
	// Condition is the same for commands that all have to meet their Goal, and differs where either is enough.
	Condition int
	// TimeLimit is the argument of a timeout command around it.
	TimeLimit string
	// Next is the command that its output is piped to. A pipeline's Goal is on all of its commands.
	Next *Command
	// Tested is true if the script looks at the exit status, with if, while, && or ||.
	Tested bool
	// Conditional is true for a command that may not run.
	Conditional bool
	WritesFile  bool

	index int
}

// Output is what stands in a word for the command's output, after $(command).
func (c *Command) Output() string { return Computed + strconv.Itoa(c.index) + "_" }

// Script is the commands of a script and of all that it calls, in the order in which they are written.
type Script struct {
	Commands []*Command
	// Variables has the last value of each variable.
	Variables map[string]string
	// Partial is true if a part could not be read.
	Partial bool
}

// Parse reads a script. Its variables start as environment. readFile returns the text of a script that it calls.
func Parse(text string, environment map[string]string, readFile func(path string) (string, bool)) *Script {
	r := reader{Script: &Script{Variables: environment}, readFile: readFile, functions: map[string]*syntax.Stmt{}}
	r.text(text, scope{})
	return r.Script
}

type reader struct {
	*Script
	readFile          func(path string) (string, bool)
	functions         map[string]*syntax.Stmt
	steps, conditions int
}

// scope is what a command inherits from the statements around it.
type scope struct {
	loop                            *Loop
	goal                            Goal
	tested, conditional, writesFile bool
	condition                       int
	timeLimit                       string
	// onlyTests is set while a loop's condition is read again, with the values that its body assigned.
	onlyTests bool
	// arguments starts with $0.
	arguments []string
	depth     int
}

func (r *reader) text(text string, s scope) {
	if s.depth++; s.depth > maxDepth || len(text) > MaxScriptSize {
		r.Partial = true
		return
	}
	parser := syntax.NewParser()
	file, err := parser.Parse(strings.NewReader(text), "")
	if err == nil {
		r.statements(file.Stmts, s)
		return
	}
	// A template or another shell's script is still searched, line by line.
	r.Partial = true
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if file, err := parser.Parse(strings.NewReader(line), ""); err == nil {
			r.statements(file.Stmts, s)
		}
	}
}

// statements reads a list, whose result is that of its last statement.
func (r *reader) statements(list []*syntax.Stmt, s scope) {
	for i, statement := range list {
		own := s
		if i < len(list)-1 {
			own.goal = 0
		}
		r.statement(statement, own)
	}
}

func (r *reader) statement(statement *syntax.Stmt, s scope) {
	if r.steps++; r.steps > maxCommands {
		r.Partial = true
		return
	}
	if statement.Negated {
		s.goal = -s.goal
	}
	for _, redirect := range statement.Redirs {
		writes := slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, redirect.Op)
		if target := r.word(redirect.Word, s); writes && !strings.HasPrefix(target, "/dev/") {
			s.writesFile = true
		}
		r.word(redirect.Hdoc, s)
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		r.call(command, s)
	case *syntax.DeclClause:
		r.assign(command.Args, s)
	case *syntax.TestClause:
		r.test(command.X, s)
	case *syntax.BinaryCmd:
		r.binary(command, s)
	case *syntax.IfClause:
		r.branches(command, s)
	case *syntax.WhileClause:
		r.while(command, s)
	case *syntax.ForClause:
		s.loop, s.goal = &Loop{Header: r.header(command.Loop, s)}, 0
		r.statements(command.Do, s)
	case *syntax.CaseClause:
		r.word(command.Word, s)
		s.conditional = true
		for _, item := range command.Items {
			r.statements(item.Stmts, s)
		}
	case *syntax.Block:
		r.statements(command.Stmts, s)
	case *syntax.Subshell:
		r.statements(command.Stmts, s)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt, s)
		}
	case *syntax.FuncDecl:
		if command.Name != nil {
			r.functions[command.Name.Value] = command.Body
		}
	}
}

func (r *reader) header(loop syntax.Loop, s scope) (words []string) {
	start := len(r.Commands)
	if items, named := loop.(*syntax.WordIter); named {
		words = r.words(items.Items, s)
		r.Variables[items.Name.Value] = Computed
	} else if counter, isCounter := loop.(*syntax.CStyleLoop); isCounter {
		if test, isComparison := counter.Cond.(*syntax.BinaryArithm); isComparison {
			limit, _ := test.Y.(*syntax.Word)
			words = []string{r.word(limit, s), r.Variables[r.word(limit, s)]}
		}
	}
	for _, c := range r.Commands[start:] {
		words = append(words, c.Args...)
	}
	return words
}

// newCondition returns a value for Command.Condition that no command has yet.
func (r *reader) newCondition() int {
	r.conditions++
	return r.conditions
}

// isEither reports whether one side of && or || is enough to meet a goal.
func isEither(isOr bool, goal Goal) bool { return goal != 0 && isOr == (goal == Success) }

// startsWithTest reports whether a statement only compares values.
func startsWithTest(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	_, isTest := statement.Cmd.(*syntax.TestClause)
	return isTest || isCall && len(call.Args) > 0 && (call.Args[0].Lit() == "[" || call.Args[0].Lit() == "test")
}

func (r *reader) binary(command *syntax.BinaryCmd, s scope) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		start := len(r.Commands)
		r.statement(command.X, s)
		middle := len(r.Commands)
		r.statement(command.Y, s)
		if start < middle && middle < len(r.Commands) {
			r.Commands[middle-1].Next = r.Commands[len(r.Commands)-1]
		}
		return
	}
	left, right := s, s
	left.tested = true
	if s.goal == 0 {
		right.conditional = s.conditional || command.Op == syntax.OrStmt || startsWithTest(command.X)
		left.condition = r.newCondition()
		left.goal = goalOf([]*syntax.Stmt{command.Y})
		if command.Op == syntax.OrStmt {
			left.goal = -left.goal
		}
	}
	if isEither(command.Op == syntax.OrStmt, s.goal) {
		right.condition = r.newCondition()
	}
	r.statement(command.X, left)
	r.statement(command.Y, right)
}

func (r *reader) branches(clause *syntax.IfClause, s scope) {
	for ; clause != nil; clause = clause.Else {
		condition := s
		condition.tested, condition.goal = true, goalOf(clause.Then)
		condition.condition = r.newCondition()
		r.statements(clause.Cond, condition)
		s.conditional = true
		r.statements(clause.Then, s)
	}
}

func (r *reader) while(clause *syntax.WhileClause, s scope) {
	s.loop, s.goal = &Loop{Open: true}, 0
	condition := s
	condition.tested, condition.goal = true, Failure
	condition.condition = r.newCondition()
	if clause.Until {
		condition.goal = Success
	}
	r.statements(clause.Cond, condition)
	s.loop.Open = !slices.ContainsFunc(s.loop.Commands, func(c *Command) bool {
		return c.Name == "read" || c.Name == "getopts" || slices.Contains(c.Args, "$#")
	})
	r.statements(clause.Do, s)
	condition.onlyTests = true
	r.statements(clause.Cond, condition)
}

// goalOf says what a branch means for the condition that leads to it: Success if the branch leaves the loop, or sets
// a flag for that, and Failure if it goes on waiting. It is zero for a branch that gives up or only prints.
func goalOf(branch []*syntax.Stmt) (goal Goal) {
	for _, statement := range branch {
		switch command := statement.Cmd.(type) {
		case *syntax.Block:
			goal = goalOf(command.Stmts)
		case *syntax.CallExpr:
			if len(command.Args) == 0 {
				if value := command.Assigns[0].Value; value != nil && slices.Contains([]string{"true", "1", "yes"}, plain(value)) {
					goal = Success
				}
				continue
			}
			switch name := command.Args[0].Lit(); {
			case name == "sleep" || name == "continue":
				goal = Failure
			case name != "break" && name != "exit" && name != "return":
			case name == "break" || len(command.Args) == 1 || command.Args[1].Lit() == "0":
				return Success
			default:
				return 0
			}
		}
	}
	return goal
}

// test records the comparisons in double brackets as commands.
func (r *reader) test(expr syntax.TestExpr, s scope) {
	operand := func(expr syntax.TestExpr) string {
		word, _ := expr.(*syntax.Word)
		return r.word(word, s)
	}
	switch expr := expr.(type) {
	case *syntax.ParenTest:
		r.test(expr.X, s)
	case *syntax.Word:
		r.record("test", []string{"-n", operand(expr)}, s)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsNot {
			s.goal = -s.goal
			r.test(expr.X, s)
			return
		}
		r.record("test", []string{expr.Op.String(), operand(expr.X)}, s)
	case *syntax.BinaryTest:
		if expr.Op == syntax.AndTest || expr.Op == syntax.OrTest {
			r.test(expr.X, s)
			if isEither(expr.Op == syntax.OrTest, s.goal) {
				s.condition = r.newCondition()
			}
			r.test(expr.Y, s)
			return
		}
		r.record("test", []string{operand(expr.X), expr.Op.String(), operand(expr.Y)}, s)
	}
}

func (r *reader) call(call *syntax.CallExpr, s scope) {
	r.assign(call.Assigns, s)
	all := r.words(call.Args, s)
	words := unwrap(all)
	if wrappers := all[:len(all)-len(words)]; slices.Contains(wrappers, "timeout") {
		s.timeLimit = wrappers[len(wrappers)-1]
	}
	for _, word := range all[:len(all)-len(words)] {
		if name, value, isVariable := strings.Cut(word, "="); isVariable {
			r.Variables[name] = value // As in "env NAME=value command".
		}
	}
	if len(words) == 0 {
		return
	}
	name, args := path.Base(words[0]), words[1:]
	called := s
	called.arguments = words
	switch body := r.functions[words[0]]; {
	case name == "[" || name == "test":
		r.record("test", slices.DeleteFunc(args, func(arg string) bool { return arg == "]" }), s)
	case s.onlyTests:
	case body != nil && s.depth < maxDepth:
		called.depth++
		r.statement(body, called)
	case name == "eval":
		r.text(strings.Join(args, " "), s)
	case slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "source", "."}, name):
		first := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		switch {
		case first < 0:
			r.record(name, args, s)
		case first > 0 && strings.HasSuffix(args[first-1], "c"):
			called.arguments = args[first+1:]
			r.text(args[first], called)
		default:
			called.arguments = args[first:]
			r.file(called)
		}
	case strings.Contains(words[0], "/") || strings.Contains(name, ".sh"):
		r.file(called)
	default:
		r.record(name, args, s)
	}
}

// file reads the script that is $0 of a scope. If there is none, it is a command like any other.
func (r *reader) file(s scope) {
	if text, found := r.readFile(s.arguments[0]); found {
		r.text(text, s)
		return
	}
	r.record(path.Base(s.arguments[0]), s.arguments[1:], s)
}

// unwrap removes the programs that only run the rest of a command line.
func unwrap(words []string) []string {
	for len(words) > 1 && slices.Contains([]string{"sudo", "env", "exec", "nohup", "timeout", "retry"}, path.Base(words[0])) {
		words = words[1:]
		for len(words) > 1 && (strings.HasPrefix(words[0], "-") || strings.Contains(words[0], "=") || isNumberOrValue(words[0])) {
			words = words[1:]
		}
	}
	return words
}

func isNumberOrValue(word string) bool {
	return word == "" || word[0] >= '0' && word[0] <= '9' || strings.HasPrefix(word, "__") && !strings.Contains(word, "/")
}

func (r *reader) record(name string, args []string, s scope) {
	if name == "test" && len(args) > 1 && args[0] == "!" {
		args, s.goal = args[1:], -s.goal
	}
	// A test of $? decides about the command before it.
	if name == "test" && len(args) == 3 && args[0] == "$?" && args[2] == "0" {
		if args[1] == "-ne" || args[1] == "!=" {
			s.goal = -s.goal
		}
		for i := len(r.Commands) - 1; i >= 0 && (i == len(r.Commands)-1 || r.Commands[i].Next != nil); i-- {
			r.Commands[i].Goal, r.Commands[i].Tested = s.goal, true
			r.Commands[i].Condition = s.condition
		}
		return
	}
	c := &Command{
		Name: name, Args: args, Loop: s.loop, Goal: s.goal, Condition: s.condition, TimeLimit: s.timeLimit,
		Tested: s.tested, Conditional: s.conditional, WritesFile: s.writesFile, index: len(r.Commands),
	}
	r.Commands = append(r.Commands, c)
	if s.loop != nil {
		s.loop.Commands = append(s.loop.Commands, c)
	}
}
