package progress

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-readiness/internal/gate/caller"
	"terraform-provider-readiness/internal/input"
)

var shop = Origin{Gate: "readiness_kube_object", Target: "shop/web", Cluster: "config#prod"}

func TestByDefaultOnlyAWaitOfTenSecondsReports(t *testing.T) {
	for lasts, want := range map[time.Duration]string{
		9 * time.Second:  "",
		75 * time.Second: "[10s] pending: 1 of 2 (unchanged for 7s)|[1m10s] pending: 1 of 2 (unchanged for 1m7s)|[1m15s] passed|",
	} {
		synctest.Test(t, func(t *testing.T) {
			var written strings.Builder
			log := ForCLI("", FormatText, nil)
			log.Writer = &written
			reporter := log.Start(t.Context(), shop)
			reporter.Change("pending", "0 of 2")
			time.Sleep(3 * time.Second)
			reporter.Change("pending", "1 of 2")
			time.Sleep(lasts - 3*time.Second)
			reporter.Finish("passed", "")
			time.Sleep(time.Hour)

			var got string
			for line := range strings.Lines(written.String()) {
				_, status, _ := strings.Cut(strings.TrimSpace(line), "Z readiness_kube_object shop/web in config#prod ")
				got += status + "|"
			}
			if got != want {
				t.Errorf("after %s: got\n%s", lasts, &written)
			}
		})
	}
}

func TestTheDefaultIsOffUnderJSONAndNeverWarns(t *testing.T) {
	if log := ForCLI("", FormatText, caller.Arguments{"apply", "-json"}); log.Path != "" {
		t.Errorf("it writes to %s", log.Path)
	}
	log := ForCLI("", FormatText, nil)
	log.Path = t.TempDir()
	log.report(t.Context(), line{}, false)
	if log.lastErr == nil || log.Warning() != "" {
		t.Errorf("got the error %v, and want one with no warning", log.lastErr)
	}
}

func TestAJSONLineHasEachPartAndNoSecret(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	input.AddSecret("hunter2hunter2")
	synctest.Test(t, func(t *testing.T) {
		reporter := ForCLI("~/progress.log", FormatJSON, nil).Start(t.Context(), shop)
		time.Sleep(1500 * time.Millisecond)
		reporter.Finish("denied", "\"hunter2hunter2\"\nwas refused")
	})
	got, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), "progress.log"))
	const want = `{"time":"2000-01-01T00:00:01Z","gate":"readiness_kube_object","target":"shop/web","cluster":"config#prod",` +
		`"elapsed_seconds":1.5,"state":"denied","reason":"\"(sensitive)\" was refused"}` + "\n"
	if string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestByDefaultAReasonThatKeepsChangingGetsALineEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written strings.Builder
		log := ForCLI("", FormatText, nil)
		log.Writer = &written
		reporter := log.Start(t.Context(), shop)
		for i := range 15 {
			reporter.Change("pending", fmt.Sprint("uptime is ", i))
			time.Sleep(3 * time.Second)
			synctest.Wait()
		}
		reporter.Change("ready", "up")
		reporter.Finish("passed", "")
		if got := written.String(); strings.Count(got, "uptime") != 4 || !strings.Contains(got, "[45s] ready: up") {
			t.Errorf("got\n%s", got)
		}
	})
}
