package helm

import (
	"cmp"
	"testing"
)

func TestTheDescriptionHasNoValuesOrObjectContents(t *testing.T) {
	r := &record{
		Name:   "storefront",
		Values: []byte(`{"db": {"passwords": ["from-values", "from-values-too"]}, "fullname": "shop-web", "scheme": "http", "pin": 4711, "seats": 7, "padded": " spaced-out\n"}`),
		Manifest: `
{apiVersion: v1, kind: Secret, metadata: {name: shop-web}, data: {a: ZnJvbS1zZWNyZXQ=}, stringData: {b: from-template}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-web}, data: {upper: FROM-VALUES, encoded: ZnJvbS1iNjRlbmM=, url: "db://app:s3cr3tw0rd@db", quoted: 'say "friend"'}}`,
	}
	r.Hooks = append(r.Hooks, hook{Manifest: "apiVersion: v1\nkind: Secret\nmetadata: {name: setup}\nstringData: {c: from-a-hook}"})

	for description, want := range map[string]string{
		`Release "storefront" failed: Deployment "shop-web": context deadline exceeded`: "",
		`failed calling webhook "a.example.com": Post "https://a.svc:443/v": EOF`:       "",
		"denied: from-values-too, from-values,\nfrom-template and from-a-hook":          "denied: (sensitive), (sensitive), (sensitive) and (sensitive)",
		"denied: from-secret (ZnJvbS1zZWNyZXQ=)":                                        "denied: (sensitive) ((sensitive))",
		"denied request: 4711 for 7 seats, not 47 or 17, in shop-web":                   "denied request: (sensitive) for (sensitive) seats, not 47 or 17, in shop-web",
		"ports[7]: the pin 4711 is weak":                                                "ports[7]: the pin (sensitive) is weak",
		"got spaced-out, FROM-VALUES and s3cr3tw0rd":                                    "got (sensitive), (sensitive) and (sensitive)",
		"got ZnJvbS1iNjRlbmM= (from-b64enc)":                                            "got (sensitive) ((sensitive))",
		`got "say \"friend\""`:                                                          `got "(sensitive)"`,
		`spec.type: Unsupported value: "a\"b": supported values: "NodePort"`:            `spec.type: Unsupported value: (sensitive): supported values: "NodePort"`,
		`spec.ports[0].port: Invalid value: 70000: must be between 1 and 65535`:         `spec.ports[0].port: Invalid value: (sensitive): must be between 1 and 65535`,
		`patch: Invalid value: "{\"data\":{\"pin\":\"1234\"}}": illegal base64 data`:    `patch: Invalid value: (sensitive): illegal base64 data`,
		`spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable`:   `spec.selector: Invalid value: (sensitive): field is immutable`,
		`args: Invalid value: []string{"--pin", "1234"}: not allowed`:                   `args: Invalid value: (sensitive): not allowed`,
		`args: Invalid value: ["--pin", "1234"]: not allowed`:                           `args: Invalid value: (sensitive): not allowed`,
		`.stringData.pin: expected string, got &value.valueUnstructured{Value:1234}`:    `.stringData.pin: expected string, got (sensitive)`,
		"updates are forbidden\n  core.PodSpec{\n- Value: \"1234\",\n  }":               `updates are forbidden (sensitive)`,
	} {
		if want == "" {
			want = description
		}
		if got := r.redactor().description(description); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAReasonKeepsImagesAndNamesButNoCredential(t *testing.T) {
	r := &record{
		Name:   "shop",
		Values: []byte(`{"tag": "3f9a0c1d", "existingSecret": "db-login", "tier": "gold", "type": "LoadBalancer", "watch": ["secrets"], "dsn": "db://app:k3J9xQ2mB7vL0pZa@db"}`),
		Manifest: `{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: main, image: "shop:3f9a0c1d",
  envFrom: [{secretRef: {name: db-login}}], env: [{name: DB_PASSWORD, value: swordfish}, {name: TIER, value: gold}]}]}}`,
	}
	for reason, want := range map[string]string{
		`container main cannot pull shop:3f9a0c1d; secret "db-login" not found`: "",
		`its LoadBalancer has no address; cannot get resource "secrets"`:        "",
		"container main exited: k3J9xQ2mB7vL0pZa is wrong":                      "container main exited: (sensitive) is wrong",
		"container main exited: login with swordfish was refused":               "container main exited: login with (sensitive) was refused",
		"Pod web: denied request: gold is sold out\nPod web: 0 of 1":            "Pod web: denied request: (sensitive) is sold out\nPod web: 0 of 1",
	} {
		if got := r.redactor().text(reason); got != cmp.Or(want, reason) {
			t.Errorf("got  %s\nwant %s", got, cmp.Or(want, reason))
		}
	}
}
