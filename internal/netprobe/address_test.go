package netprobe

import (
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for given, want := range map[string]string{
		"DB.Example.com": "db.example.com", " db:5432\n": "db:5432", "ns1.example.com.": "ns1.example.com.",
		"my_service": "my_service", "bücher.example": "xn--bcher-kva.example", "r1---a.example": "r1---a.example",
		"192.0.2.7:80": "192.0.2.7:80", "2001:DB8:0::1": "2001:db8::1", "[::1]": "::1", "[::1]:53": "[::1]:53",
		"": "", ":80": "", "0.0.0.0": "", "[::]:80": "", "db:": "", "db:0": "", "db:65536": "", "db:http": "",
		"https://db": "", "db/x": "", "me@db": "", "two words": "", "a..b": "", "192.0.2": "", "192.0.2.0/24": "",
		strings.Repeat("a", 64): "",
	} {
		got, err := ParseAddress(given)
		if (err != nil) != (want == "") || (err == nil && got.String() != want) {
			t.Errorf("%q: got %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestURLsShowNoSecret(t *testing.T) {
	for given, want := range map[string]string{
		"https://me:secret@a.example:8443/x%20y?key=secret#secret": "https://a.example:8443/x%20y",
		"HTTP://secret@a.example/login;jsessionid=secret":          "http://a.example/login",
		"https://a.example/hook/Zk3Jq9XbT2mWv8Lp/up":               "https://a.example/hook/(sensitive)/up",
		"http://[::1]:80":   "http://[::1]:80",
		"a.example/?secret": "", "ftp://me:secret@a.example": "", "http://me:secret/@a.example": "", "http://me:%secret@a": "",
		"https:///?secret": "", "http://:80/secret": "", "http://a:0/?secret": "",
	} {
		got, err := ParseURL(given)
		switch {
		case (err != nil) != (want == ""):
			t.Errorf("%q: got error %v, want %q", given, err, want)
		case err != nil && strings.Contains(err.Error(), "secret"):
			t.Errorf("%q: the error repeats it: %v", given, err)
		case err == nil && DisplayURL(got) != want:
			t.Errorf("%q: got %q, want %q", given, DisplayURL(got), want)
		}
	}
}

func TestURLWithoutSchemeIsToldSo(t *testing.T) {
	for _, given := range []string{"app.test", "app.test:8080/up", "192.0.2.7:8080/up", "[::1]:80", "//app.test", "https:/app.test", "https//app.test"} {
		if _, err := ParseURL(given); err == nil || !strings.Contains(err.Error(), "must start with http://") {
			t.Errorf("%q: got %v", given, err)
		}
	}
}
