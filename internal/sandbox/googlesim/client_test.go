package googlesim

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

const (
	computeURL    = "https://compute.googleapis.com/compute/v1/projects/demo-project/"
	containerURL  = "https://container.googleapis.com/v1/projects/demo-project/locations/us-central1-a/"
	networkingURL = "https://servicenetworking.googleapis.com/v1/"
	sqlURL        = "https://sqladmin.googleapis.com/v1/projects/demo-project/"
)

// client calls the simulator by Google's own URLs.
type client struct {
	*Sim
	t      *testing.T
	header http.Header
}

func newClient(t *testing.T, resources ...Resource) *client {
	t.Helper()
	c := &client{Sim: New(t), t: t, header: http.Header{"Authorization": {"Bearer " + DefaultToken}}}
	c.Put(resources...)
	return c
}

// want sends "METHOD URL BODY", and wants a status and an answer that has every
// part, except those that start with "!", which it must lack.
func (c *client) want(request string, status int, parts ...string) string {
	c.t.Helper()
	method, rest, _ := strings.Cut(request, " ")
	url, body, _ := strings.Cut(rest, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	r.Header = c.header
	response, err := c.Transport().RoundTrip(r)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		c.t.Fatalf("%s: got %d %s (%v), want %d", request, response.StatusCode, answer, err, status)
	}
	for _, part := range parts {
		if text, lack := strings.CutPrefix(part, "!"); strings.Contains(string(answer), text) == lack {
			c.t.Errorf("%s: want %s in %s", request, part, answer)
		}
	}
	return string(answer)
}

// wantDone sends a write, wants an unfinished operation, and polls that once. The operation must then have finished,
// and have the parts.
func (c *client) wantDone(request, operationsURL string, parts ...string) {
	c.t.Helper()
	var operation struct{ Name string }
	if err := json.Unmarshal([]byte(c.want(request, 200, "!DONE", `!"done"`)), &operation); err != nil {
		c.t.Fatal(err)
	}
	answer := c.want("GET "+operationsURL+"operations/"+lastSegment(operation.Name), 200, parts...)
	if !strings.Contains(answer, `"DONE"`) && !strings.Contains(answer, `"done":true`) {
		c.t.Errorf("%s: the operation has not finished: %s", request, answer)
	}
}
