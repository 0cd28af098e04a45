package input

import (
	"encoding/base64"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// ParseProxy reads the URL of an HTTP or SOCKS5 proxy. With no scheme it is HTTP, as for curl.
// The error does not quote the text, which can hold a password.
func ParseProxy(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("is not an http, https or socks5 URL such as http://proxy.example.com:3128")
	}
	return u, nil
}

// ProxySecrets returns the credentials in a proxy's URL, in each form in which a message could quote them.
// Text that is no such URL may be a secret as a whole.
func ProxySecrets(text string) []string {
	u, err := ParseProxy(text)
	if err != nil {
		return []string{text}
	}
	if u.User == nil {
		return nil
	}
	password, _ := u.User.Password()
	basicAuth := base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password))
	return []string{u.User.String(), password, basicAuth}
}
