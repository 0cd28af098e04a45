package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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

// file reads the script that the scope's $0 names. If that file is not found, the call is recorded as a command.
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
		args = args[1:]
		s.goal = -s.goal
	}
	// A test of $? sets the goal of the command or pipeline before it.
	if name == "test" && len(args) == 3 && args[0] == "$?" && args[2] == "0" {
		if args[1] == "-ne" || args[1] == "!=" {
			s.goal = -s.goal
		}
		for i := len(r.Commands) - 1; i >= 0 && (i == len(r.Commands)-1 || r.Commands[i].Next != nil); i-- {
			r.Commands[i].Goal = s.goal
			r.Commands[i].Tested = true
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
