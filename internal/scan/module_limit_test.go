//go:build acceptance

package scan

import (
	"fmt"
	"strings"
	"testing"
)

// This works all the way up to a limit. It has the acceptance tag so that it runs without the race detector.
func TestModulesThatMultiplyAreCutOff(t *testing.T) {
	var files []string
	for i := range 40 {
		source := fmt.Sprintf(`{ source = "../m%d" }`, i+1)
		files = append(files, fmt.Sprintf("m%d/main.tf", i), `module "a" `+source+"\n"+`module "b" `+source)
	}
	if got := problemsOf(scanDir(t, folder(t, append(files, "m40/main.tf", `locals { a = 1 }`, "main.tf", aSleep)...))); !strings.Contains(got, "module calls expand to more than") {
		t.Errorf("got %q", got)
	}
}
