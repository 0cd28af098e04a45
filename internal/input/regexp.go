package input

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern on first use, so that it does not slow the provider's start.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
