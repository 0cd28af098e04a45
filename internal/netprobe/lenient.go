package netprobe

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"terraform-provider-readiness/internal/transport"
	"terraform-provider-readiness/internal/wait"
)

// lenientConn is a connection for one HTTP/1 request. It repairs the faults in a response's headers that
// curl and browsers overlook and net/http refuses. net/http is strict so that no response is taken
// for that of the next request, and this connection has no next request.
type lenientConn struct {
	net.Conn
	reader *bufio.Reader
	// repaired is what has been read and repaired, and not yet returned. final says that it is the last head.
	repaired bytes.Buffer
	final    bool

	// asked is closed by the first write, or by Close.
	asked     chan struct{}
	markAsked func()
}

func newLenientConn(conn net.Conn) *lenientConn {
	asked := make(chan struct{})
	return &lenientConn{Conn: conn, reader: bufio.NewReader(conn), asked: asked, markAsked: sync.OnceFunc(func() { close(asked) })}
}

func (c *lenientConn) Write(p []byte) (int, error) {
	defer c.markAsked()
	return c.Conn.Write(p)
}

func (c *lenientConn) Close() error {
	c.markAsked()
	return c.Conn.Close()
}

func (c *lenientConn) Read(p []byte) (int, error) {
	// A shell script behind nc answers before it is asked, and net/http would drop that answer.
	<-c.asked
	if c.repaired.Len() == 0 && !c.final {
		if err := c.readHead(); err != nil {
			return 0, err
		}
	}
	if c.repaired.Len() > 0 {
		return c.repaired.Read(p)
	}
	return c.reader.Read(p)
}

// readHead reads and repairs the status line and headers of one response. It leaves what is not HTTP unread.
func (c *lenientConn) readHead() error {
	const prefix = "HTTP/"
	c.final = true
	start, err := c.reader.Peek(len(prefix))
	if err != nil || string(start) != prefix {
		return err
	}
	lines, err := readLines(c.reader)
	if err != nil {
		return err
	}
	version, status, _ := strings.Cut(lines[0], " ")
	if version != "HTTP/1.0" {
		version = "HTTP/1.1"
	}
	status = strings.TrimSpace(status)
	c.final = !strings.HasPrefix(status, "1")
	c.repaired.WriteString(version + " " + status + "\r\n")
	if err := repairHeaders(lines[1:]).Write(&c.repaired); err != nil {
		return err
	}
	c.repaired.WriteString("\r\n")
	return nil
}

// readLines reads up to an empty line, and joins a folded line to the one before it.
func readLines(reader *bufio.Reader) ([]string, error) {
	var lines []string
	var line []byte
	for size := 0; size <= transport.MaxHeaderBytes; size++ {
		next, err := reader.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		if next != '\n' {
			line = append(line, next)
			continue
		}
		text := strings.TrimRight(string(line), "\r")
		line = line[:0]
		switch {
		case text == "":
			return lines, nil
		case len(lines) > 1 && (text[0] == ' ' || text[0] == '\t'):
			lines[len(lines)-1] += text
		default:
			lines = append(lines, text)
		}
	}
	return nil, wait.Pendingf("the response has more than %d MiB of headers", transport.MaxHeaderBytes>>20).Err(nil)
}

// repairHeaders drops lines that are not headers, and control characters, and says once how the body ends.
func repairHeaders(lines []string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(strings.TrimSpace(line), ":")
		if ok && httpguts.ValidHeaderFieldName(name) {
			header.Add(name, string(slices.DeleteFunc([]byte(value), func(b byte) bool { return (b < ' ' && b != '\t') || b == 0x7f })))
		}
	}
	header.Del("Trailer")
	header["Content-Length"] = distinctItems(header["Content-Length"])
	header["Transfer-Encoding"] = slices.DeleteFunc(distinctItems(header["Transfer-Encoding"]), func(coding string) bool { return coding == "identity" })
	return header
}

// distinctItems splits the values of a header at commas, and drops repeats.
func distinctItems(values []string) []string {
	items := strings.FieldsFunc(strings.ToLower(strings.Join(values, ",")), func(r rune) bool { return r == ',' || r == ' ' || r == '\t' })
	return slices.Compact(items)
}
