package provider

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/input"
)

func TestEveryProxyURLIsSensitive(t *testing.T) {
	found := 0
	for path, shape := range currentOutline(t) {
		if strings.HasSuffix(path, ".proxy_url") {
			found++
			if shape != "String sensitive" {
				t.Errorf("%s is %q", path, shape)
			}
		}
	}
	if found == 0 {
		t.Error("the schema has no proxy_url")
	}
}

func TestMessagesHideAProxysPasswordAndKeepItsAddress(t *testing.T) {
	block := schema.Block{Attributes: []schema.Attribute{proxyURLAttribute(nil, "")}}
	object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"proxy_url": tftypes.String}}
	for _, url := range []string{"plain-proxy.test:3128", "http://me:pass%40word-1@proxy.test:3128"} {
		block.AddSecrets(tftypes.NewValue(object, map[string]tftypes.Value{"proxy_url": tftypes.NewValue(tftypes.String, url)}))
	}
	got := input.Redact("plain-proxy.test:3128 and proxy.test:3128 refuse pass@word-1 and me:pass%40word-1")
	if want := "plain-proxy.test:3128 and proxy.test:3128 refuse (sensitive) and (sensitive)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
