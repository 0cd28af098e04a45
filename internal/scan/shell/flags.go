package shell

import (
	"slices"
	"strings"
)

// Line is a command's arguments, sorted into flags and the rest.
type Line struct {
	Words []string
	// Flags maps a flag with its dashes to its last value, which is "" if it has none.
	Flags map[string]string
	// Repeated lists the flags that are given more than once.
	Repeated []string
}

// Split sorts a command's arguments. takesValue lists, with spaces between them, the flags that are followed by a
// value. Short flags may be joined, as in -sSf and -ojson.
func (c *Command) Split(takesValue string) Line {
	line := Line{Flags: map[string]string{}}
	valued := strings.Fields(takesValue)
	args := c.Args
	set := func(flag, value string, joined bool) {
		if !joined && len(args) > 0 && slices.Contains(valued, flag) {
			value, args = args[0], args[1:]
		}
		if line.Has(flag) {
			line.Repeated = append(line.Repeated, flag)
		}
		line.Flags[flag] = value
	}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case len(arg) < 2 || arg[0] != '-':
			line.Words = append(line.Words, arg)
		case arg[1] == '-':
			set(strings.Cut(arg, "="))
		default:
			for i := 1; i < len(arg); i++ {
				flag := "-" + arg[i:i+1]
				if slices.Contains(valued, flag) && i+1 < len(arg) {
					set(flag, strings.TrimPrefix(arg[i+1:], "="), true)
					break
				}
				set(flag, "", false)
			}
		}
	}
	return line
}

// Word returns an argument that is not a flag, or "" if there are too few.
func (l Line) Word(i int) string {
	if i < len(l.Words) {
		return l.Words[i]
	}
	return ""
}

// Has reports whether any of the flags is given.
func (l Line) Has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { _, found := l.Flags[flag]; return found })
}

// Get returns the value of the first of the flags that has one.
func (l Line) Get(flags ...string) string {
	for _, flag := range flags {
		if value := l.Flags[flag]; value != "" {
			return value
		}
	}
	return ""
}

// HasOnly reports whether every flag is in a list, which has spaces between its items.
func (l Line) HasOnly(known string) bool {
	allowed := strings.Fields(known)
	for flag := range l.Flags {
		if !slices.Contains(allowed, flag) {
			return false
		}
	}
	return true
}
