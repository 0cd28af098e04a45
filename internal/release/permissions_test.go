//go:build acceptance

package release

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/tools"
	"terraform-provider-readiness/internal/sandbox/webhook"
)

func checkoutFile(name string) string {
	return string(must(os.ReadFile(filepath.Join(must(tools.Root()), name))))
}

// binding's verbs take its kind, the role and the user.
const binding = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: {name: %[2]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[2]s}
subjects: [{kind: User, name: %[3]s}]
`

// customKind's verbs take the group, the kind and its plural.
const customKind = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]s}
  versions:
  - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// pendingOrder's verb takes the UID of its Certificate.
const pendingOrder = `
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata:
  name: site-1
  ownerReferences: [{apiVersion: cert-manager.io/v1, kind: Certificate, name: site, uid: %s, controller: true}]
status: {state: pending}
`

// withDocumentedRoles returns the connection of a user who has only those, and fails the test if the server forbids them a request.
func withDocumentedRoles(t *testing.T, cluster *controlplane.Cluster) controlplane.Connection {
	const user = "terraform"
	cluster.Apply(checkoutFile("examples/guides/permissions/rbac.yaml") +
		fmt.Sprintf(binding, "ClusterRoleBinding", "readiness-gates", user) +
		fmt.Sprintf(binding, "RoleBinding", "readiness-gates-secrets", user) +
		fmt.Sprintf(binding, "RoleBinding", "readiness-gates-dry-run", user))
	// The server learns of a binding a moment after storing it.
	for _, right := range [][2]string{{"list", "pods"}, {"create", "configmaps"}} {
		deadline := time.Now().Add(time.Minute)
		for cluster.Command(tools.Kubectl, "auth", "can-i", right[0], right[1], "--as="+user).Run() != nil {
			if time.Now().After(deadline) {
				t.Fatalf("the roles do not allow %s", right)
			}
		}
	}

	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(cluster.Host)))
	proxy.Transport = must(rest.TransportFor(rest.AnonymousClientConfig(cluster.Config())))
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode == http.StatusForbidden {
			t.Errorf("the roles do not allow %s %s", response.Request.Method, response.Request.URL.RequestURI())
		}
		return nil
	}
	front := cluster.Front()
	front.Handle(proxy)
	connection := front.Connection
	connection.Token = cluster.User(user).Token
	return connection
}

func TestTheKubernetesGatesNeedOnlyTheDocumentedRoles(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		cluster := controlplane.Started(t, controlplane.Options{})
		connection := withDocumentedRoles(t, cluster)
		for _, kind := range [][3]string{
			{"kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations"},
			{"source.toolkit.fluxcd.io", "GitRepository", "gitrepositories"},
			{"cert-manager.io", "Certificate", "certificates"},
			{"cert-manager.io", "CertificateRequest", "certificaterequests"},
			{"acme.cert-manager.io", "Order", "orders"},
		} {
			cluster.Apply(fmt.Sprintf(customKind, kind[0], kind[1], kind[2]))
		}
		refs := cluster.Apply(checkoutFile("internal/release/testdata/objects.yaml"))
		cluster.Apply(fmt.Sprintf(pendingOrder, cluster.Get(refs[2]).GetUID()))
		cluster.Run(tools.Helm, "install", "shop", "../../examples/sandbox/helm/chart", "--no-hooks")
		hook := webhook.Start(t)
		cluster.Apply(hook.Configuration(webhook.Registration{Namespace: cluster.Namespace, Resource: "configmaps"}))

		w := c.Workspace(t)
		w.Write("provider.tf", fmt.Sprintf("provider \"readiness\" {%s}\nlocals { webhook = %q }", connection.Block(), hook.Name))
		w.Config(checkoutFile("internal/release/testdata/kubernetes_gates.tf"))
		apply := w.StartApply()
		// Each of these reasons takes a read of another object.
		apply.AwaitProgress("Deployment", "ContainerCreating")
		apply.AwaitProgress("Kustomization", "its source")
		apply.AwaitProgress("Certificate", "Order")
		apply.AwaitProgress("readiness_kube_gone")
		cluster.PatchStatus(refs[0], `{replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: Available, status: "True"}]}`)
		for _, ref := range refs[1:3] {
			cluster.PatchStatus(ref, `{conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`)
		}
		cluster.Delete(refs[3])
		apply.Wait().WantSuccess()
		w.Plan().WantNoChanges()
	})
}

func TestTheGoogleGatesNeedOnlyTheDocumentedRole(t *testing.T) {
	cli.Each(t, func(t *testing.T, c cli.CLI) {
		var role struct{ IncludedPermissions []string }
		check(t, yaml.Unmarshal([]byte(checkoutFile("examples/guides/permissions/iam-role.yaml")), &role))
		if len(role.IncludedPermissions) == 0 {
			t.Fatal("the role has no permission, which the simulator takes for all")
		}
		cluster := controlplane.Shared(t)
		cluster.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount)
		network := googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}}
		neg := googlesim.NEG{Name: "web", Size: 1}
		member := googlesim.Membership{Name: "main"}
		sim := googlesim.New(t)
		sim.Put(
			googlesim.Account{Email: googlesim.DefaultAccount, Allow: role.IncludedPermissions},
			googlesim.Cluster{Name: "main", Endpoint: cluster.Address, CA: cluster.CAPEM},
			member, googlesim.Feature{Name: "servicemesh", MembershipStates: map[string]string{member.ID(): googlesim.MeshState("ACTIVE")}},
			network, googlesim.Connection{Network: network.ID(), Ranges: []string{"services"}},
			googlesim.Subnetwork{Name: "nodes", Network: "main"},
			googlesim.SQLInstance{Name: "db"},
			neg, googlesim.BackendService{Name: "web", Backends: []googlesim.Backend{{Group: neg.ID(), Healthy: 1}}},
		)
		w := c.Workspace(t)
		maps.Copy(w.Env, sim.Env())
		w.Config(checkoutFile("internal/release/testdata/google_gates.tf"))
		w.Apply()
		for _, request := range sim.Requests(googlesim.Match{}) {
			if request.Status == http.StatusForbidden {
				t.Errorf("the role does not allow %s %s", request.Method, request.Path)
			}
		}
	})
}

func TestEveryGateIsInTheTableOfPermissions(t *testing.T) {
	t.Parallel()
	var named string
	for line := range strings.Lines(checkoutFile("templates/guides/permissions.md.tmpl")) {
		firstCell, _, _ := strings.Cut(line, " | ")
		named += firstCell
	}
	for _, page := range must(os.ReadDir(filepath.Join(must(tools.Root()), "templates", "resources"))) {
		if gate := strings.TrimSuffix(page.Name(), ".md.tmpl"); !strings.Contains(named, "`"+gate+"`") {
			t.Errorf("the table has no row for %s", gate)
		}
	}
}
