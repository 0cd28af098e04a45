package command

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/provider"
)

func runProgram(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("KUBECONFIG", "")
	var out, errs strings.Builder
	status = Run(t.Context(), Program{Version: "1.2.3", Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errs}, args)
	return status, out.String(), errs.String()
}

// echoSite answers with the header X-Word, and is down if that is "down".
func echoSite(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Word") == "down" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"word": %q}`, r.Header.Get("X-Word"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestWaitTakesFlagsAFileOrBoth(t *testing.T) {
	url := echoSite(t)
	word := filepath.Join(t.TempDir(), "word")
	if err := os.WriteFile(word, []byte("filed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	body := fmt.Sprintf("url = %q\noutputs = { word = \"json.word\" }\nrequest_headers = { X-Word = trimspace(file(%q)) }\n", url, word)
	for name, tc := range map[string]struct{ stdin, flags, want string }{
		"flags":             {"", "--url " + url + " -outputs word=json.word --request-headers=X-Word=a=b -insecure", "a=b"},
		"a file":            {body, "-f -", "filed"},
		"saved by Windows":  {"\ufeff" + strings.ReplaceAll(body, "\n", "\r\n"), "-f=-", "filed"},
		"a flag on a file":  {body, "-request_headers=X-Word=flag -f -", "flag"},
		"once over a limit": {body + "stable_for = \"1h\"\ntimeouts { read = \"2h\" }", "-f - -timeout=3h -once", "filed"},
	} {
		status, stdout, stderr := runProgram(t, tc.stdin, strings.Fields("wait http -format=json "+tc.flags)...)
		if status != 0 || !strings.Contains(stdout, `"ready":true`) || !strings.Contains(stdout, `"values":{"word":"`+tc.want+`"}`) {
			t.Errorf("%s: got the status %d, %s and\n%s", name, status, stdout, stderr)
		}
	}
}

func TestWaitEndsWithAStatusAndSaysWhy(t *testing.T) {
	url := " -url=" + echoSite(t)
	down := url + " -request_headers=X-Word=down"
	for flags, want := range map[string]struct {
		status int
		says   string
	}{
		"http -outputs=w=json.word" + url:              {0, `values = {"w":""}`},
		"http -progress_format=json" + url:             {0, `"state":"passed"`},
		"http -timeout=50ms" + down:                    {1, "was not ready after 50ms"},
		"http -timeout 50ms" + down:                    {1, "raise -timeout"},
		"http -once -on_timeout=warn" + down:           {1, "Warning: "},
		"http -timeout=5" + url:                        {2, `-timeout: "5" is not a duration`},
		"http -timeout=1s -stable_for=2s" + url:        {2, "not below -timeout"},
		"http -once=maybe" + url:                       {2, "true or false"},
		"http -format=yaml" + url:                      {2, `"yaml" is not one of`},
		"http -f=no-such-file":                         {2, "no such file"},
		"http -status_codes=200,204" + url:             {2, "repeat the flag"},
		"http -url":                                    {2, "-url needs a value"},
		"http" + url + url:                             {2, "-url is given 2 times"},
		"http -outputs=json.word" + url:                {2, "KEY=VALUE"},
		"http -request_body=my s3cret" + url:           {2, "word 2 after the gate's name is not a flag"},
		"http -status_code=200" + url:                  {2, `Did you mean "status_codes"?`},
		"tcp -host=localhost -port=1.5":                {2, "1.5"},
		"kube_endpoint -permission.1.verb=get":         {2, "number the blocks from 0"},
		"sql_instance -instance=db -google.project=A!": {2, "google.project"},
		"htpp": {2, `"htpp" is not a gate`},
	} {
		status, stdout, stderr := runProgram(t, "", strings.Fields("wait "+flags)...)
		if status != want.status || stdout != "" || !strings.Contains(stderr, want.says) || strings.Contains(stderr, "s3cret") {
			t.Errorf("%s: got the status %d, %q and\n%s", flags, status, stdout, stderr)
		}
	}
}

func TestWaitReadsItsVariables(t *testing.T) {
	args := []string{"wait", "http", "-url=" + echoSite(t), "-request_headers=X-Word=down"}
	t.Setenv("READINESS_TIMEOUT", "60ms")
	if status, _, stderr := runProgram(t, "", args...); status != 1 || !strings.Contains(stderr, "after 60ms") {
		t.Errorf("got the status %d and\n%s", status, stderr)
	}
	t.Setenv("READINESS_PROGRESS_FORMAT", "xml")
	if status, _, stderr := runProgram(t, "", args...); status != 2 || !strings.Contains(stderr, "READINESS_PROGRESS_FORMAT") {
		t.Errorf("got the status %d and\n%s", status, stderr)
	}
}

func TestHelpListsEveryGateAndEveryArgument(t *testing.T) {
	_, list, _ := runProgram(t, "", "wait")
	for _, g := range provider.Commands() {
		status, help, _ := runProgram(t, "", "wait", g.Name, "-h")
		if status != 0 || !strings.Contains(list, "\n  "+g.Name+" ") || !strings.Contains(help, "\n  -google.project=") {
			t.Errorf("%s: got the status %d and\n%s", g.Name, status, help)
		}
		for _, a := range g.Schema.Attributes {
			_, isOption := findAttribute(waitOptions, a.Name)
			if isOption || a.IsArgument() && !strings.Contains(help, "\n  -"+a.Name) {
				t.Errorf("%s: %s is missing from the help, or has the name of an option", g.Name, a.Name)
			}
		}
	}
	if status, stdout, _ := runProgram(t, "", "version"); status != 0 || stdout != "1.2.3\n" {
		t.Errorf("version: got %d and %q", status, stdout)
	}
}

func TestJSONGivesTheReasonWhenNotReady(t *testing.T) {
	status, stdout, _ := runProgram(t, "", "wait", "http", "-url="+echoSite(t), "-request_headers=X-Word=down", "-once", "-format=json")
	if status != 1 || !strings.Contains(stdout, `"ready":false`) || !strings.Contains(stdout, `"reason":"HTTP 503`) {
		t.Errorf("got the status %d and %s", status, stdout)
	}
}

func TestAManifestInPlaceOfArgumentsGetsOneErrorThatSaysWhatToWrite(t *testing.T) {
	status, _, stderr := runProgram(t, "apiVersion: v1\nkind: Pod\nspec: {}\n", "wait", "kube_manifest", "-f", "-")
	if status != 2 || strings.Count(stderr, "Error:") != 1 || !strings.Contains(stderr, `yaml = file("app.yaml")`) {
		t.Errorf("got the status %d and\n%s", status, stderr)
	}
}
