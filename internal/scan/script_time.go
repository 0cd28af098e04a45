package scan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/shell"
)

// maxTimeLimit bounds what is worked out from a loop, whose limit may count seconds and not rounds.
const maxTimeLimit = 12 * time.Hour

// withDefaults returns a word with the values that the files give its interpolations.
func (s script) withDefaults(word string) string {
	return config.Marker().ReplaceAllStringFunc(word, func(marker string) string {
		value, _ := s.Value(marker).Literal()
		return value
	})
}

// duration reads a word such as 90 or 5m. It is zero for any other.
func (s script) duration(word string) time.Duration {
	word = s.withDefaults(word)
	withUnit, _ := time.ParseDuration(word)
	seconds, _ := time.ParseDuration(word + "s")
	return max(cmp.Or(withUnit, seconds), 0)
}

// sleepTime adds up the sleeps among some commands.
func (s script) sleepTime(commands []*shell.Command) (total time.Duration) {
	for _, c := range commands {
		if isSleep(c) && len(c.Args) > 0 {
			total += s.duration(c.Args[len(c.Args)-1])
		}
	}
	return total
}

// timeLimit returns the longest time that a script gives a wait, or zero if it names none.
func (s script) timeLimit(w scriptWait) time.Duration {
	commands := []*shell.Command{w.first}
	if w.loop != nil {
		commands = w.loop.Commands
	}
	round := s.sleepTime(commands)
	var limit time.Duration
	for _, c := range commands {
		round += s.duration(c.Split("--timeout").Get("--timeout"))
		limit = max(limit, s.duration(c.TimeLimit))
	}
	rounds := 1
	if w.loop != nil {
		words := slices.Clone(w.loop.Header)
		for _, c := range commands {
			if c.Name == "test" && !strings.Contains(strings.Join(c.Args, " "), "=") {
				words = append(words, c.Args...)
			}
		}
		for _, word := range words {
			_, last, _ := strings.Cut(strings.TrimSuffix(s.withDefaults(word), "}"), "..")
			count, _ := strconv.Atoi(cmp.Or(last, s.withDefaults(word)))
			rounds = max(rounds, min(count, 100_000))
		}
	}
	return max(limit, min(min(round, maxTimeLimit)*time.Duration(rounds), maxTimeLimit))
}
