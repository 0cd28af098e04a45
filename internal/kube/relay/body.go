package relay

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	mebibyte = 1 << 20
	// maxBody is well above the 3 MiB that an API server takes by default.
	maxBody = 16 * mebibyte
	// maxBodies bounds the request bodies that are in memory at one time.
	maxBodies = 128 * mebibyte
	// maxReadAhead is how much of an answer is read before the client sees any of it.
	maxReadAhead = 4 * mebibyte
	// maxReleaseReadAhead replaces it for the history of a Helm release, which has up to 1 MiB for each revision.
	maxReleaseReadAhead = 256 * mebibyte
)

// bodyStore keeps request bodies in memory, since a held request may have to be sent again
// after a 401. The zero value is ready to use.
type bodyStore struct{ used atomic.Int64 }

// keep reads req's body. The caller releases it with drop.
func (s *bodyStore) keep(req *http.Request) ([]byte, error) {
	if req.Body == nil {
		return nil, nil
	}
	reserved := req.ContentLength
	switch {
	case reserved > maxBody:
		return nil, bodyTooLarge()
	case reserved < 0:
		reserved = maxBody
	}
	defer s.used.Add(-reserved)
	if s.used.Add(reserved) > maxBodies {
		return nil, refusef(http.StatusTooManyRequests,
			"the request was not sent, because the bodies of waiting requests would be over the limit of %d MiB. Try again, with a lower -parallelism if need be.", maxBodies/mebibyte)
	}
	body, err := io.ReadAll(io.LimitReader(req.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, refusef(http.StatusBadRequest, "reading the request body: %v", err)
	case len(body) > maxBody:
		return nil, bodyTooLarge()
	}
	s.used.Add(int64(len(body)))
	return body, nil
}

func bodyTooLarge() *refusal {
	return refusef(http.StatusRequestEntityTooLarge, "the request body is over the limit of %d MiB", maxBody/mebibyte)
}

func (s *bodyStore) drop(body []byte) { s.used.Add(-int64(len(body))) }

// streams reports whether the response to req has no fixed end, as with a watch, a followed log or a proxied
// request.
func streams(req *http.Request) bool {
	query := req.URL.Query()
	for _, name := range []string{"watch", "follow"} {
		// The API server takes any value but these two for true.
		if value := query.Get(name); query.Has(name) && value != "0" && !strings.EqualFold(value, "false") {
			return true
		}
	}
	segments := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	version := 1
	if segments[0] == "apis" {
		version = 2
	}
	rest := segments[min(version+1, len(segments)):]
	if len(rest) > 4 && rest[0] == "namespaces" {
		rest = rest[2:]
	}
	return len(rest) > 0 && rest[0] == "watch" || len(rest) > 2 && rest[2] == "proxy"
}

// readAhead buffers up to limit bytes of a response, which is usually all of it. A response that breaks off
// in that part can be requested again. If it breaks off later, onCut is called.
func readAhead(resp *http.Response, limit int64, onCut func(error)) error {
	head, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	if err != nil {
		_ = resp.Body.Close()
		return err
	}
	resp.Body = &bufferedBody{head: head, ReadCloser: resp.Body, onCut: onCut}
	return nil
}

// bufferedBody is a response body whose start has been read already.
type bufferedBody struct {
	io.ReadCloser
	head  []byte
	onCut func(error)
}

func (b *bufferedBody) Read(p []byte) (int, error) {
	if len(b.head) > 0 {
		n := copy(p, b.head)
		b.head = b.head[n:]
		return n, nil
	}
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.onCut(err)
	}
	return n, err
}

const copyBufferSize = 32 << 10

// copyBuffers lets the proxy reuse its copy buffers between responses.
type copyBuffers struct{ pool sync.Pool }

func (c *copyBuffers) Get() []byte {
	if buffer, ok := c.pool.Get().(*[copyBufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, copyBufferSize)
}

func (c *copyBuffers) Put(buffer []byte) { c.pool.Put((*[copyBufferSize]byte)(buffer)) }
