package input

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRedactHidesTheSecretsOfAURL(t *testing.T) {
	// "*" stands for what is hidden.
	for given, want := range map[string]string{
		`db.url is "postgres://app:hunter2@db:5432/shop"`:                    `db.url is "postgres://app:*@db:5432/shop"`,
		"redis://:p@ss/w#rd@cache:6379 is down":                              "redis://:*@cache:6379 is down",
		"amqp://guest:1234@mq":                                               "amqp://guest:*@mq",
		"app:hunter2@tcp(db:3306)/shop":                                      "app:*@tcp(db:3306)/shop",
		"host=db password=hunter2 sslmode=require":                           "host=db password=* sslmode=require",
		"Server=db;Pwd=hunter2;Database=shop":                                "Server=db;Pwd=*;Database=shop",
		"prog --api-key=abc failed":                                          "prog --api-key=* failed",
		"got Bearer abcdefgh12345678ABCD back":                               "got Bearer * back",
		"https://ghp_16C7e42F292c6912E7710c@git.test/a.git":                  "https://*@git.test/a.git",
		"https://a.test/up?key=abc&deep=1&sig=x%2By#access_token=z":          "https://a.test/up?key=*&deep=1&sig=*#access_token=*",
		"https://a.test/up?code=Zk3Jq9XbT2mWv8Lp":                            "https://a.test/up?code=*",
		"https://a.test/login;jsessionid=ab12":                               "https://a.test/login;jsessionid=*",
		"see https://hooks.test/services/T01/B02/Zk3Jq9XbT2mWv8LpR4sYc7Hn.":  "see https://hooks.test/services/T01/B02/*.",
		"https://ping.test/5bf66975-d4c7-4bf5-bcc8-b8d8a82ea278/start: down": "https://ping.test/*/start: down",
		"https://chat.test/bot123456:ABC-DEF1234ghIkl-zyx57W2v1u1/getMe":     "https://chat.test/*/getMe",
		"https://a.test/token/summer2024/health":                             "https://a.test/token/*/health",
		"https://a.test/my-secret-4711/health":                               "https://a.test/*/health",
	} {
		want = strings.ReplaceAll(want, "*", Redacted)
		if got := Redact(given); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if again := Redact(want); again != want {
			t.Errorf("a second pass gives %s", again)
		}
	}
}

func TestRedactLeavesOrdinaryURLsAlone(t *testing.T) {
	for _, message := range []string{
		"https://shop.test:8443/api/v1beta1/healthcheck/readinessProbe?deep=true&format=JSON",
		"https://sso.test/auth/realms/master/.well-known/openid-configuration",
		"https://shop.test/oauth2/token and https://shop.test/releases/v1.24.3-rc.1/app_linux_amd64.tar.gz",
		"https://shop.test:8443/users/alice@example.com, http://[::1]:80/a@b, ://",
		"https://hook.system.svc:443/validate-cert-manager-io-v1-certificate?timeout=10s",
		"https://console.developers.google.com/apis/api/sqladmin.googleapis.com/overview?project=shop-a1b2c3",
		"https://shop.test/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
		`url = "https://me:${var.password}@${var.host}/${var.token1}?token=${var.token}"`,
		"serviceAccount:ci@shop.iam.gserviceaccount.com pulls web:1@sha256:0a1b",
		"SecretSynced=False, HasToken=True, key=value",
	} {
		if got := Redact(message); got != message {
			t.Errorf("got %s", got)
		}
	}
}

func TestGeneratedTokensAreRecognised(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for range 1000 {
		token := make([]byte, 18)
		_, _ = random.Read(token)
		for _, text := range []string{hex.EncodeToString(token[:10]), base64.RawURLEncoding.EncodeToString(token)} {
			if !LooksLikeToken(text) {
				t.Errorf("%s is taken for words", text)
			}
		}
	}
}

func TestAnAddedSecretIsRedactedWhenEscaped(t *testing.T) {
	AddSecret(`pa"ss/wo&rd`)
	if got := Redact(`"pa\"ss/wo&rd" pa%22ss%2Fwo%26rd`); got != `"(sensitive)" (sensitive)` {
		t.Errorf("got %s", got)
	}
}
