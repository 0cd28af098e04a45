//go:build acceptance

package expr_test

import (
	"strings"
	"testing"
)

// This works all the way up to a limit. It has the acceptance tag so that it runs without the race detector.
func TestAValueThatDoublesHitsALimit(t *testing.T) {
	wide := `['` + strings.Repeat("a", 500) + `'].map(s, s.replace('', s))`
	nested := wide + strings.Repeat(`.map(l, [l, l])`, 40)
	mapped := wide + strings.Repeat(`.map(m, {'a': m, 'b': m})`, 40)
	long := `[[1]]` + strings.Repeat(`.map(l, l + l)`, 40)
	for _, test := range []struct{ values, use string }{
		{nested, `'%s'.format([v])`}, {mapped, `'%s'.format([v])`},
		{wide, `'%s'.format([lists.range(9000).map(i, v)])`}, {wide, `lists.range(200).map(i, '%s'.format([v]))`},
		{mapped, `v == v`}, {mapped, `v != v`}, {mapped, `optional.of(v) == optional.of(v)`}, {mapped, `v in [v]`},
		{mapped, `[v, v].distinct()`}, {mapped, `sets.contains([v], [v])`}, {mapped, `[v].hasAll([v])`},
		{strings.Replace(long, `1`, `''`, 1), `v.join()`},
		{nested, `v.flatten(50)`}, {long, `v.reverse()`}, {long, `v.sort()`}, {long, `v.slice(0, v.size())`},
	} {
		source := test.values + `.map(v, ` + test.use + `).size() == 0`
		wantVerdict(t, test.use, compiled(t, source).Ready(t.Context(), object(t, ``)), failed, "which is the limit")
	}
}
