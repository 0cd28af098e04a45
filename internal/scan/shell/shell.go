// Package shell lists the commands of a shell script, with what the script does with each result.
//
// It follows variables, functions, "sh -c" and scripts that call scripts. It runs nothing.
package shell

import (
	"regexp"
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

// Computed is the placeholder for a part of a word that is known only when the script runs.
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
	// Condition groups commands. Those with the same number must all meet their Goal; those with different
	// numbers are alternatives.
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

// Output returns the placeholder that takes the place of $(command) in a word.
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
	s.depth++
	if s.depth > maxDepth || len(text) > MaxScriptSize {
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
