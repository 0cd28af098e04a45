package scan

import (
	"strings"
	"testing"
)

func localExec(command string) string {
	return block("terraform_data.it", "provisioner \"local-exec\" {\ncommand = <<-SH\n"+strings.ReplaceAll(command, "%{", "%%{")+"\nSH\n}")
}

// The gate checks what the command did, or there is no suggestion.
func TestGateChecksWhatTheCommandDid(t *testing.T) {
	const none = ""
	until := func(condition string) string { return "until " + condition + "; do sleep 1; done" }
	for command, want := range map[string]string{
		"kubectl wait --for=condition=available deploy/a deploy/b":                                      `name = "a"|name = "b"`,
		"kubectl wait --for condition=ready pod a b -nshop":                                             `namespace = "shop" name = "a"|namespace = "shop" name = "b"`,
		"kubectl wait --for=condition=ready=false pod/a":                                                `conditions = { "Ready" = "False" }`,
		"kubectl wait --for=create secret/a --context=prod":                                             `ready_when = "true"|config_context = "prod"`,
		"kubectl wait --for=jsonpath='{.a[?(@.b)].c}'=d pod/a":                                          none,
		"kubectl wait --for=condition=ready pod/a --as=admin":                                           none,
		"NS=shop; wait_for() { kubectl rollout status ds/$1 -n $NS; }\nwait_for agent":                  `kind = "DaemonSet" namespace = "shop" name = "agent"`,
		until("kubectl get deploy a"):                                                                   `ready_when = "true"`,
		until("kubectl get pods | grep Running"):                                                        none,
		until(`[ "$(kubectl get pod a -o jsonpath='{.status.phase}')" = Running ]`):                     `"string(object.status.phase) == 'Running'"`,
		until(`kubectl get svc a -o json | jq -e '.status.loadBalancer.ingress[0].ip'`):                 `!(object.status.loadBalancer.ingress[0].ip in [null, false])`,
		`while [[ -z "$IP" ]]; do IP=$(kubectl get svc a -o jsonpath={.spec.clusterIP}); sleep 1; done`: `string(object.spec.clusterIP) != ''`,
		`while true; do S=$(kubectl get cert a -o jsonpath='{.status.conditions[?(@.type=="Ready")].status}'); if [ "$S" = True ]; then break; fi; sleep 1; done`: `conditions = { "Ready" = "True" }`,
		"while kubectl get ns old; do sleep 1; done":                                                             `data "readiness_kube_gone"`,
		"gcloud container clusters get-credentials prod --region r --project p\nkubectl rollout status deploy/a": `gke { cluster = "prod" location = "r" project = "p" }`,

		until("curl -I https://a.example | grep HTTP"):                                 `method = "HEAD" status_codes = range(200, 600)`,
		until("curl -sI https://a.example | grep '200 OK'"):                            `status_codes = [200]`,
		until("curl -sI https://a.example | grep -i x-version"):                        none,
		until("curl -sSfL https://a.example"):                                          `{ url = "https://a.example" follow_redirects = true }`,
		until("curl -s https://a.example | grep -iq 'a+b'"):                            `body_regex = "(?i)a\\+b"`,
		until("curl -s https://a.example | grep -v starting"):                          none,
		until("curl -f --cacert ca.pem https://a.example"):                             none,
		"while curl -sf https://a.example; do sleep 1; done":                           none,
		until(`[ "$(curl -so /dev/null -w '%{http_code}' https://a.example)" = 401 ]`): `status_codes = [401]`,
		until(`curl -s https://a.example | jq -e '.state == "up"'`):                    `ready_when = "json.state == 'up'"`,
		until(`[ "$(dig +short a.example)" = 192.0.2.1 ]`):                             `expected = ["192.0.2.1"]`,
		until("dig a.example"):                                                         none,

		until("curl -sf https://a.example || curl -sf https://b.example"):    none,
		until("curl -sf https://a.example && curl -sf https://b.example"):    `"https://a.example"|"https://b.example"`,
		"while ! nc -z a 1 && ! nc -z b 1; do sleep 1; done":                 none,
		"while ! nc -z a 1 || ! nc -z b 1; do sleep 1; done":                 `host = "a"|host = "b"`,
		"while :; do nc -z a 1 && break; nc -z b 1 && break; sleep 1; done":  none,
		"kubectl rollout status deploy/a || kubectl rollout status deploy/b": none,

		"kubectl rollout status deploy/a --timeout=90m":                `timeouts { create = "90m" }`,
		"kubectl wait --for=delete ns/a --timeout 1h":                  `timeouts { read = "60m" }`,
		"timeout 1800 sh -c 'until nc -z a 1; do sleep 1; done'":       `timeouts { create = "30m" }`,
		"for i in $(seq 1 120); do nc -z a 1 && break; sleep 30; done": `timeouts { create = "60m" }`,
		"for i in {1..90}; do nc -z a 1 && break; sleep 1m; done":      `timeouts { create = "90m" }`,
		"for i in {1..9}; do nc -z a 1 && break; sleep 1m; done":       `port = 1 }`,

		until("gsutil -q stat gs://b/done"): `name = "gs://b/done"`,
		until(`[ "$(gcloud builds describe 12 --project=p --format='value(status)')" = SUCCESS ]`): `"projects/p/locations/global/builds/12"`,
		until("gcloud sql instances describe db | grep STOPPED"):                                   none,
	} {
		r := scanDir(t, folder(t, "main.tf", localExec(command)))
		if len(r.Findings) != 1 || (r.Findings[0].Suggestion == nil) != (want == none) {
			t.Errorf("%s\nwant %q, got %s", command, want, asJSON(t, r))
			continue
		}
		for part := range strings.SplitSeq(want, "|") {
			if text := r.Findings[0].text(); !strings.Contains(text, part) {
				t.Errorf("%s\nwant %q in %s", command, part, text)
			}
		}
	}
}

func TestScriptsThatAreRead(t *testing.T) {
	const wait = "kubectl rollout status deploy/$1"
	remote := func(arguments string) string {
		return block("terraform_data.it", "provisioner \"remote-exec\" {\n"+arguments+"\n}")
	}
	checkAdvice(t, map[string]adviceCase{
		"a script that calls a script": {localExec("${path.module}/bin/a.sh web"), []string{"bin/a.sh", `DIR=$(cd "$(dirname "$0")" && pwd); bash "$DIR/b.sh" "$@"`, "bin/b.sh", wait},
			"wait-script unsafe", []string{`name = "web"`}},
		"scripts that call each other": {localExec("./a.sh"), []string{"a.sh", "sleep 1; ./a.sh; ./a.sh"}, "wait-script -", nil},
		"a remote script":              {remote(`script = "a.sh"`), []string{"a.sh", "sleep 5; make"}, "wait-script -", nil},
		"remote scripts":               {remote(`scripts = ["a.sh", "${path.module}/b.sh"]`), []string{"a.sh", "make", "b.sh", "sleep 5"}, "wait-script -", nil},
		"another shell":                {localExec("if ($x) {\nStart-Sleep -Seconds 5\n}"), nil, "wait-script -", nil},
		"a wait in a here-document":    {localExec("cat <<EOF\nsleep 5\nEOF"), nil, "", nil},
		"a script that does more":      {localExec("kubectl rollout status deploy/a\n./migrate"), nil, "wait-script -", []string{"does more than wait"}},
		"a script that saves":          {localExec("kubectl rollout status deploy/a\nkubectl get svc a > ip"), nil, "wait-script -", nil},
		"a wait with no gate as well":  {localExec("kubectl rollout status deploy/a\nuntil [ -f done ]; do sleep 1; done"), nil, "wait-script -", []string{"no gate is known for"}},
		"a loop that gives up":         {localExec("for i in 1 2; do nc -z db 5432 && break; sleep 1; done"), nil, "wait-script unsafe", []string{"may give up"}},
		"a working_dir":                {strings.Replace(localExec("kubectl --kubeconfig kc -n a rollout status deploy/a"), "command =", "working_dir = \"sub\"\ncommand =", 1), nil, "wait-script safe", []string{`config_path = "sub/kc"`}},
		"cd":                           {localExec("cd sub && kubectl --kubeconfig kc -n a rollout status deploy/a"), nil, "wait-script unsafe", []string{"runs in another"}},
		"a proxy":                      {strings.Replace(localExec("until curl -f a.example; do sleep 1; done"), "command =", "environment = { http_proxy = \"p\" }\ncommand =", 1), nil, "wait-script -", []string{"sets http_proxy"}},
		"a wait in a branch":           {localExec(`if [ -n "$WAIT" ]; then kubectl rollout status deploy/a; fi`), nil, "wait-script -", []string{"only in some cases"}},
		"a read in a branch":           {localExec("while :; do if nc -z a 1; then nc -z b 1 && break; fi; sleep 1; done"), nil, "wait-script -", nil},
		"a choice in HCL":              {localExec(`${var.on ? "nc -z a 1; until nc -z b 1; do sleep 1; done" : "echo off"}`), nil, "wait-script -", []string{"a condition or a loop in HCL"}},
		"what the script interpolates": {block("google_compute_address.it") + block("terraform_data.app") + localExec("echo ${terraform_data.app.id}\nuntil nc -z ${google_compute_address.it.address} 80; do sleep 1; done"), nil,
			"wait-script safe", []string{"port = 80 depends_on = [terraform_data.app]"}},
	})
}
