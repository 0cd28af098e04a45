package corpus

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/kube/manifest"
	"terraform-provider-readiness/internal/kube/status"
	"terraform-provider-readiness/internal/wait"
)

const (
	// Variable names the file of labelled objects to score.
	Variable = "STATUS_CORPUS"
	// TimelinesVariable names the file of recorded events to replay.
	TimelinesVariable = "STATUS_TIMELINES"
)

// ErrTargetMissed is returned, after the table is written, if a row misses its targets.
var ErrTargetMissed = errors.New("the status rules miss a target")

// Run scores the files that Variable and TimelinesVariable name and writes the table, or says that none is named.
// With listMisses it also writes each object that the full rules judge wrongly.
func Run(out io.Writer, listMisses bool) error {
	var rows []*row
	if path := os.Getenv(Variable); path != "" {
		cases, err := read(path)
		if err != nil {
			return fmt.Errorf("%s: %w", Variable, err)
		}
		rows = score(cases)
	}
	if path := os.Getenv(TimelinesVariable); path != "" {
		events, err := readTimelines(path)
		if err != nil {
			return fmt.Errorf("%s: %w", TimelinesVariable, err)
		}
		rows = append(rows, replay(events))
	}
	if len(rows) == 0 {
		_, err := fmt.Fprintf(out, "Status rules: not scored, because %s names no file of labelled objects, and %s none of events.\n", Variable, TimelinesVariable)
		return err
	}
	var report bytes.Buffer
	met := write(&report, rows, listMisses)
	if _, err := report.WriteTo(out); err != nil || met {
		return err
	}
	return ErrTargetMissed
}

type labelled struct {
	ID      string         `json:"id"`
	BuiltIn bool           `json:"built_in"`
	Label   string         `json:"label"`
	Object  map[string]any `json:"object"`
}

func read(path string) ([]labelled, error) {
	var cases []labelled
	err := readLines(path, func(c labelled) error {
		switch c.Label {
		case "Healthy", "Progressing", "Degraded", "Missing":
			cases = append(cases, c)
		case "Suspended", "Unknown":
		default:
			return fmt.Errorf("the label %q is not known: use Healthy, Progressing, Degraded, Missing, Suspended or Unknown", c.Label)
		}
		return nil
	})
	if err == nil && len(cases) == 0 {
		err = errors.New("the file holds no object to score")
	}
	return cases, err
}

// readLines decodes each line of a file that is not blank, and passes it to use.
func readLines[T any](path string, use func(T) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, manifest.MaxBytes)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var value T
		if err = json.Unmarshal(lines.Bytes(), &value); err == nil {
			err = use(value)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return lines.Err()
}

// measure counts the wrong verdicts among the objects that could have had one.
type measure struct {
	wrong, of int
	// The target is a number of objects or a share of them.
	maxObjects, maxPercent int
}

func (m *measure) met() bool { return m.wrong <= m.maxObjects || 100*m.wrong <= m.maxPercent*m.of }

func (m *measure) String() string {
	target := fmt.Sprint(m.maxObjects)
	if m.maxPercent > 0 {
		target = fmt.Sprintf("%d%%", m.maxPercent)
	}
	text := fmt.Sprintf("%d/%d = %.1f%% (at most %s)", m.wrong, m.of, 100*float64(m.wrong)/float64(max(m.of, 1)), target)
	if !m.met() {
		text += " MISSED"
	}
	return text
}

type row struct {
	name                                   string
	falseReady, missedReady, wronglyFailed measure
	misses                                 []string
}

func (r *row) count(m *measure, wrong bool, what string, verdict wait.Verdict) {
	m.of++
	if wrong {
		m.wrong++
		r.misses = append(r.misses, what+": "+verdict.Reason)
	}
}

func (r *row) add(c labelled, verdict wait.Verdict) {
	what := c.ID + " is labelled " + c.Label
	if c.Label == "Healthy" {
		r.count(&r.missedReady, verdict.State != wait.Ready, "missed ready: "+what, verdict)
	} else {
		r.count(&r.falseReady, verdict.State == wait.Ready, "false ready: "+what, verdict)
	}
	if c.Label == "Healthy" || c.Label == "Progressing" {
		r.count(&r.wronglyFailed, verdict.State == wait.Failed, "wrongly failed: "+what, verdict)
	}
}

// score judges with no CRD at hand, as kube_status does. The last row holds the conventions to
// the targets for families that have no rule of their own.
func score(cases []labelled) []*row {
	percent := func(limit int) measure { return measure{maxPercent: limit} }
	builtIn := &row{name: "built-in kinds", missedReady: measure{maxObjects: 2}}
	custom := &row{name: "custom kinds", falseReady: percent(4), missedReady: percent(15), wronglyFailed: percent(2)}
	conventions := &row{name: "custom, by convention alone", falseReady: percent(10), missedReady: percent(45), wronglyFailed: percent(3)}
	for _, c := range cases {
		verdict := status.Judge(c.Object, status.SchemaUnknown)
		if c.BuiltIn {
			builtIn.add(c, verdict)
			continue
		}
		custom.add(c, verdict)
		conventions.add(c, status.JudgeByConvention(c.Object))
	}
	conventions.misses = nil
	return []*row{builtIn, custom, conventions}
}

func write(report *bytes.Buffer, rows []*row, listMisses bool) (met bool) {
	met = true
	table := tabwriter.NewWriter(report, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "Status rules\tfalse ready\tmissed ready\twrongly failed")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.name, &r.falseReady, &r.missedReady, &r.wronglyFailed)
		met = met && r.falseReady.met() && r.missedReady.met() && r.wronglyFailed.met()
	}
	_ = table.Flush() // A buffer takes every write.
	if listMisses {
		for _, r := range rows {
			for _, miss := range r.misses {
				fmt.Fprintln(report, miss)
			}
		}
	}
	return met
}
