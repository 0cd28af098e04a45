package scan

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/shell"
)

// The flags of curl and wget that take a value, and the other flags that a gate can ignore or reproduce.
const (
	curlValues = "-o --output -w --write-out -X --request -H --header -u --user -m --max-time --connect-timeout --retry --retry-delay --retry-max-time"
	curlOthers = "-s --silent -S --show-error -f --fail -L --location -k --insecure -I --head -i --include -v --retry-connrefused --retry-all-errors"
	wgetValues = "-O -T --timeout -t --tries"
	wgetOthers = "-q --quiet --spider --no-check-certificate"
)

var (
	urlSecrets   = pattern(`(//)[^/@]*@|(\?).+`)
	statusInLine = pattern(`^(?:\(\?\w\))*\^?(?:HTTP\S* *(?:\.\* *)?)?(?:\b([1-5]\d\d)(?: [A-Za-z ]+)?)?\$?$`)
)

func splitRequest(c *shell.Command) (line shell.Line, known bool) {
	if c.Name == "wget" {
		line = c.Split(wgetValues)
		return line, line.HasOnly(wgetValues + " " + wgetOthers)
	}
	line = c.Split(curlValues)
	return line, line.HasOnly(curlValues + " " + curlOthers)
}

// isPlainRequest reports whether a curl or wget command only fetches, and saves nothing.
func isPlainRequest(c *shell.Command) bool {
	line, known := splitRequest(c)
	output := line.Get("-o", "--output", "-O")
	saves := output != "" && output != "/dev/null" && output != "-" || c.Name == "wget" && output == "" && !line.Has("--spider")
	return known && !saves && slices.Contains([]string{"", "GET", "HEAD"}, line.Get("-X", "--request"))
}

func isLocal(address string) bool {
	return strings.Contains(address, "localhost") || strings.Contains(address, "127.0.0.1")
}

// httpGate returns the gate for a curl or wget command, or nil.
func (s script) httpGate(c *shell.Command, e expectation) *gate {
	line, _ := splitRequest(c)
	url := line.Word(0)
	if len(line.Words) != 1 || strings.Contains(url, shell.Computed) || isLocal(url) && strings.Contains(createCommands(s.at), "port-forward") {
		return nil
	}
	g := newGate("http", s.at)
	if strings.Contains(url, ".googleapis.com/") && line.Has("-H", "--header") {
		condition := cmp.Or(e.condition("object", ""), onlyIf(e.onlySuccess() && line.Has("-f", "--fail"), "true"))
		if condition == "" || strings.Contains(url, "?") {
			return nil
		}
		g.kind = "google_resource"
		return g.unsafe(otherCredentials).set("name", s.word(g, url)).set("ready_when", s.word(g, condition))
	}
	if !strings.Contains(url, "://") && !strings.HasPrefix(url, "__value") {
		url = "http://" + url
	}
	text := s.word(g, urlSecrets().ReplaceAllString(url, "${1}${2}"))
	if urlSecrets().MatchString(url) {
		g.add("# " + placeholder + ": add the user, password or query of the script's URL.")
	}
	g.set("url", cmp.Or(text, quote("https://"+placeholder)))
	if line.Has("-I", "--head", "--spider") || line.Get("-X", "--request") == "HEAD" {
		g.set("method", `"HEAD"`)
	}
	if !s.expectResponse(g, c, line, e) {
		return nil
	}
	if line.Has("-H", "--header", "-u", "--user") {
		g.add("# " + placeholder + ": put the script's headers in request_headers_wo.")
	}
	if line.Has("-k", "--insecure", "--no-check-certificate") {
		g.set("insecure", "true")
	}
	if line.Has("-L", "--location") || c.Name == "wget" {
		g.set("follow_redirects", "true")
	}
	return g
}

// expectResponse sets what an HTTP gate expects, and reports whether that is what the loop expects.
func (s script) expectResponse(g *gate, c *shell.Command, line shell.Line, e expectation) bool {
	const anyStatus = "range(200, 600)"
	printsCode := strings.Contains(line.Get("-w", "--write-out"), "http_code")
	printsHeaders := line.Has("-I", "--head", "-i", "--include")
	status := statusInLine().FindStringSubmatch(e.search())
	switch {
	case e.onlySuccess() && (c.Name == "wget" || line.Has("-f", "--fail") && line.Has("-L", "--location")):
	case e.onlySuccess() && line.Has("-f", "--fail"):
		g.set("status_codes", "[200, 202, 204, 301, 302, 303, 307, 308]") // Without -L, a redirect is a success.
	case e.onlySuccess():
		g.set("status_codes", anyStatus)
	case printsCode && e.filter == nil && !e.unclear && len(e.equals) > 0:
		if slices.ContainsFunc(e.equals, func(code string) bool {
			return len(code) != 3 || strings.Trim(code, "0123456789") != "" || code[0] == '0'
		}) {
			return false
		}
		g.set("status_codes", list(e.equals))
	case (printsCode || printsHeaders) && e.search() != "" && status != nil:
		g.set("status_codes", cmp.Or(onlyIf(status[1] != "", "["+status[1]+"]"), anyStatus))
	case printsCode || printsHeaders || line.Has("--spider") || line.Get("-o", "--output", "-O") == "/dev/null":
		return false
	case e.search() != "" && !strings.Contains(e.search(), "__value"):
		g.set("body_regex", quote(e.search()))
	case e.condition("json", "") != "":
		g.set("ready_when", s.word(g, e.condition("json", "")))
	default:
		return false
	}
	return true
}

// tcpGate returns the gate for an nc command, or nil.
func (s script) tcpGate(c *shell.Command, e expectation) *gate {
	line := c.Split("-w -G")
	if c.Name != "nc" || !e.onlySuccess() || !line.HasOnly("-z -v -n -w -G") || len(line.Words) != 2 {
		return nil
	}
	g := newGate("tcp", s.at)
	port := line.Word(1)
	if strings.Trim(port, "0123456789") != "" {
		port = cmp.Or(s.word(g, port), "1 # "+placeholder)
	}
	return g.set("host", s.word(g, line.Word(0))).set("port", port)
}

// dnsGate returns the gate for a dig, nslookup or host command, or nil.
func (s script) dnsGate(c *shell.Command, e expectation) *gate {
	line := c.Split("-t")
	recordType := line.Get("-t")
	name := ""
	for _, word := range line.Words {
		switch {
		case strings.HasPrefix(word, "+"):
		case slices.Contains([]string{"A", "AAAA", "CNAME", "TXT", "MX", "NS"}, strings.ToUpper(word)):
			recordType = word
		case name != "" || strings.HasPrefix(word, "@"):
			return nil // It asks a particular server.
		default:
			name = word
		}
	}
	g := newGate("dns", s.at)
	g.set("name", s.word(g, name))
	if recordType != "" {
		g.set("type", quote(strings.ToUpper(recordType)))
	}
	isShort := c.Name == "dig" && slices.Contains(line.Words, "+short")
	switch {
	case !line.HasOnly("-t") || e.unclear || len(e.differs) > 0:
	case c.Name != "dig" && e.onlySuccess(), isShort && e.filter == nil && e.notEmpty && len(e.equals) == 0:
		return g
	case isShort && e.filter == nil && len(e.equals) == 1:
		return g.set("expected", "["+cmp.Or(s.word(g, e.equals[0]), quote(placeholder))+"]")
	}
	return nil
}
