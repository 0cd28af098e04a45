package expr_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/wait"
)

func TestTheLimitsLeaveOrdinaryCallsAlone(t *testing.T) {
	content := object(t, `status: {ports: [2, 1, 2], host: db}`)
	for _, source := range []string{
		`'%s:%d %.1f'.format([object.status.host, object.status.ports[0], 0.5]) == 'db:2 0.5'`,
		`object.status.ports.sort() == [1, 2, 2] && object.status.ports.distinct() != [1, 2]`,
		`object.status.ports.sortBy(p, -p).slice(1, 3).reverse() == [1, 2] && object.status.host.reverse() == 'bd'`,
		`[[1], [2]].flatten() == [[[1]], [[2]]].flatten(2) && 1.0 in object.status.ports && !('port' in object.status)`,
		`sets.equivalent(object.status.ports, [1, 2]) && [1].hasAny([1, 3]) && optional.unwrap([object.?spec, optional.of(1)]) == [1]`,
	} {
		wantVerdict(t, source, compiled(t, source).Ready(t.Context(), content), ready, "")
	}
	for _, source := range []string{`object.status.host.sort() == []`, `object.status.ports.format([]) == ''`, `object.spec != 1`} {
		wantVerdict(t, source, compiled(t, source).Ready(t.Context(), content), pending, "ready_when ")
	}
}

func TestFunctionsThatNoLimitCoversAreRefusedAtOnce(t *testing.T) {
	for _, source := range []string{`json.encode(object)`, `yaml.parse(object.a)`} {
		if _, err := expr.Object.Compile(source); err == nil || !strings.Contains(err.Error(), "is not available") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestExpressionsCannotGrowWithoutBound(t *testing.T) {
	for _, source := range []string{
		`'aaaaaaaaaa'` + strings.Repeat(`.replace('a', 'aaaaaaaaaa')`, 12) + ` == ''`,
		`['aaaaaaaaaa']` + strings.Repeat(`.map(s, s+s+s+s+s+s+s+s+s+s)`, 12) + `.size() == 0`,
		`['` + strings.Repeat("a", 500) + `'].map(s, s.replace('', s)).map(s, s.replace('', s)).size() == 0`,
		`['` + strings.Repeat("a", 500) + `'].map(s, s.replace('', s)).map(s, lists.range(9000).map(i, s).join()).size() == 0`,
		`lists.range(2000000000).size() == 0`,
	} {
		if got := compiled(t, source).Ready(t.Context(), object(t, ``)); got.State == ready || strings.Contains(got.Reason, "is false") {
			t.Errorf("%s ran to its end: %+v", source, got)
		}
	}
}

func TestALargeObjectIsWithinTheLimits(t *testing.T) {
	items := make([]any, 5000)
	for i := range items {
		items[i] = map[string]any{"name": strings.Repeat("a", 200), "ready": true}
	}
	in := expr.ObjectInput(map[string]any{"items": items})
	for _, source := range []string{
		`object.items.filter(i, i.ready).size() == 5000`,
		`object.items == object.items.reverse()`,
	} {
		wantVerdict(t, source, compiled(t, source).Ready(t.Context(), in), ready, "")
	}
}

func numbers(count int) expr.Input {
	ids := make([]any, count)
	for i := range ids {
		ids[i] = int64(i)
	}
	return expr.ObjectInput(map[string]any{"ids": ids})
}

// Without the limits, each of these takes a minute or more.
func TestALongListIsLinearOrRefusedAtOnce(t *testing.T) {
	in := numbers(60_000)
	for source, want := range map[string]wait.State{
		`object.ids.all(i, i < size(object.ids))`: ready,
		`object.ids.distinct() != []`:             failed,
		`object.ids.hasAll(object.ids)`:           failed,
		`object.ids.hasExactly(object.ids)`:       failed,
		`sets.equivalent(object.ids, object.ids)`: failed,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		wantVerdict(t, source, compiled(t, source).Ready(ctx, in), want, "")
		cancel()
	}
}

func TestAnEvaluationEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	const source = `object.ids.all(i, i in object.ids)`
	wantVerdict(t, source, compiled(t, source).Ready(ctx, numbers(60_000)), pending, "was interrupted")
}

func TestTheCostLimitStopsDistinctButNotSort(t *testing.T) {
	items := make([]any, 2000)
	for i := range items {
		items[i] = int64(len(items) - i)
	}
	for _, test := range []struct {
		call string
		size int
		want wait.State
	}{{"sort", 2000, ready}, {"distinct", 650, ready}, {"distinct", 1001, failed}} {
		input := expr.ObjectInput(map[string]any{"items": items[:test.size]})
		wantVerdict(t, test.call, compiled(t, "size(object.items."+test.call+"()) > 0").Ready(t.Context(), input), test.want, "")
	}
}
