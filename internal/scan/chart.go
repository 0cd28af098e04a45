package scan

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/config"
	"terraform-provider-readiness/internal/scan/edit"
)

// chart is what is known of a Helm chart's CRDs and webhooks.
type chart struct {
	// groups are the API groups of its CRDs. A group also stands for those below it.
	groups     []string
	hasWebhook bool
	// sample, if it is not "", holds the fields of an object that the webhook of the given name checks.
	sample, webhook string
}

const probeName = `metadata = { generateName = "probe-" }`

// knownCharts describes well-known charts, by name.
var knownCharts = map[string]chart{
	"cert-manager": {
		groups: []string{"cert-manager.io"}, hasWebhook: true, webhook: "webhook.cert-manager.io",
		sample: "apiVersion = \"cert-manager.io/v1\"\nkind = \"ClusterIssuer\"\n" + probeName + "\nspec = { selfSigned = {} }",
	},
	"aws-load-balancer-controller": {
		groups: []string{"elbv2.k8s.aws"}, hasWebhook: true, webhook: "mservice.elbv2.k8s.aws",
		sample: "apiVersion = \"v1\"\nkind = \"Service\"\n" + probeName + "\nspec = { ports = [{ port = 80 }] }",
	},
	"ingress-nginx": {
		hasWebhook: true, webhook: "validate.nginx.ingress.kubernetes.io",
		sample: "apiVersion = \"networking.k8s.io/v1\"\nkind = \"Ingress\"\n" + probeName +
			"\nspec = { defaultBackend = { service = { name = \"probe\", port = { number = 80 } } } }",
	},
	"external-secrets":       {groups: []string{"external-secrets.io"}, hasWebhook: true},
	"kyverno":                {groups: []string{"kyverno.io"}, hasWebhook: true},
	"gatekeeper":             {groups: []string{"gatekeeper.sh"}, hasWebhook: true},
	"istiod":                 {groups: []string{"istio.io"}, hasWebhook: true},
	"kueue":                  {groups: []string{"kueue.x-k8s.io"}, hasWebhook: true},
	"metallb":                {groups: []string{"metallb.io"}, hasWebhook: true},
	"cloudnative-pg":         {groups: []string{"postgresql.cnpg.io"}, hasWebhook: true},
	"opentelemetry-operator": {groups: []string{"opentelemetry.io"}, hasWebhook: true},
	"trust-manager":          {groups: []string{"trust.cert-manager.io"}, hasWebhook: true},
	"eck-operator":           {groups: []string{"k8s.elastic.co"}, hasWebhook: true},
	"keda":                   {groups: []string{"keda.sh"}, hasWebhook: true},
	"kube-prometheus-stack":  {groups: []string{"monitoring.coreos.com"}},
	"karpenter":              {groups: []string{"karpenter.sh", "karpenter.k8s.aws"}},
	"argo-cd":                {groups: []string{"argoproj.io"}},
	"gateway-helm":           {groups: []string{"gateway.envoyproxy.io", "gateway.networking.k8s.io"}},
	"cilium":                 {groups: []string{"cilium.io"}},
	"tigera-operator":        {groups: []string{"tigera.io", "projectcalico.org"}},
	"crossplane":             {groups: []string{"crossplane.io"}},
	"flux2":                  {groups: []string{"toolkit.fluxcd.io"}},
	"traefik":                {groups: []string{"traefik.io", "traefik.containo.us"}},
	"strimzi-kafka-operator": {groups: []string{"strimzi.io"}},
	"kuberay-operator":       {groups: []string{"ray.io"}},
}

var (
	chartVersion = pattern(`(-v?\d[\w.-]*)?\.tgz$`)
	objectType   = pattern(`apiVersion"?\s*[:=]\s*\\?["']?([\w.-]+/v\w+)\\?["']?[\s,]*(?:\\n\s*)?"?kind"?\s*[:=]\s*\\?["']?(\w+)`)
	crdGroup     = pattern(`(?m)^  group: *"?([\w.-]+)`)
)

// chartOf returns what is known of a release's chart, by its name or from its files.
func chartOf(release *node) chart {
	for _, text := range release.Get("chart").Trace().Strings {
		if known, found := knownCharts[chartVersion().ReplaceAllString(path.Base(text), "")]; found {
			return known
		}
	}
	var local chart
	for _, text := range chartFiles(release) {
		if strings.Contains(text, "kind: CustomResourceDefinition") {
			for _, group := range crdGroup().FindAllStringSubmatch(text, -1) {
				local.groups = append(local.groups, group[1])
			}
		}
		local.hasWebhook = local.hasWebhook || strings.Contains(text, "kind: ValidatingWebhookConfiguration") || strings.Contains(text, "kind: MutatingWebhookConfiguration")
	}
	return local
}

// maxChartFiles bounds the work for a chart path that names a large folder.
const maxChartFiles = 200

// chartFiles returns the texts of the YAML files of a chart that is in the repository.
func chartFiles(release *node) (texts []string) {
	dir := localPath(release, release.Get("chart"))
	if _, err := os.Stat(filepath.Join(dir, "Chart.yaml")); dir == "" || release.Get("repository").IsSet() || err != nil {
		return nil
	}
	// A file that cannot be read shows nothing, so the function returns no error.
	_ = filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
		if len(texts) == maxChartFiles {
			return fs.SkipAll
		}
		if strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml") {
			texts = append(texts, fileText(name))
		}
		return nil
	})
	return texts
}

func fileText(name string) string {
	file, err := edit.Read(name)
	if err != nil {
		return ""
	}
	return string(file.Text)
}

// localPath returns the file that the first string in a value names, or "".
func localPath(n *node, v config.Value) string {
	trace := v.Trace()
	if len(trace.Strings) == 0 {
		return ""
	}
	if strings.Contains(trace.Text, "path.module") {
		return filepath.Join(n.In.Module.Dir, trace.Strings[0])
	}
	return filepath.Join(n.In.Root.Dir(), trace.Strings[0])
}

// manifestText returns the HCL of a manifest resource's object, and the text of a file that it reads.
func manifestText(n *node) string {
	v := cmp.Or(n.Get("yaml_body"), n.Get("manifest"))
	text := v.Trace().Text
	if strings.Contains(text, "file(") {
		text += fileText(localPath(n, v))
	}
	return text
}

// kindsOf returns the kinds that a manifest or a local chart creates, each as group/version/Kind.
func kindsOf(n *node) (kinds []string) {
	texts := chartFiles(n)
	most := -1
	if isManifest(n) {
		texts = []string{manifestText(n)}
		most = 1 // Later matches are references to other objects.
	}
	for _, text := range texts {
		for _, match := range objectType().FindAllStringSubmatch(text, most) {
			kinds = append(kinds, match[1]+"/"+match[2])
		}
	}
	return kinds
}

// customKinds returns the kinds of a user that a release's CRDs define. For a chart that is not known, those are
// the kinds whose group has a word of the chart's name in it.
func customKinds(release *node, c chart, user *node) []string {
	name, _ := release.Get("chart").Literal()
	words := strings.FieldsFunc(path.Base(name), func(r rune) bool { return r == '-' || r == '.' })
	return slices.DeleteFunc(kindsOf(user), func(kind string) bool {
		group, _, _ := strings.Cut(kind, "/")
		if len(c.groups) > 0 {
			return !slices.ContainsFunc(c.groups, func(known string) bool { return group == known || strings.HasSuffix(group, "."+known) })
		}
		isBuiltIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
		return isBuiltIn || !slices.ContainsFunc(words, func(word string) bool { return len(word) > 3 && strings.Contains(group, word) })
	})
}

// chartGate returns the gate that shows that a release's webhook or CRDs work for some users, or nil if none is known.
func chartGate(at, release *node, users []*node) *gate {
	c := chartOf(release)
	g := kubeGate("kube_admission", at, release)
	if c.sample != "" {
		g.sample(c).triggers = g.revision(release)
		if text := strings.ToLower(release.Get().Trace().Text); c.webhook != "webhook.cert-manager.io" || strings.Contains(text, "webhook") {
			g.needsReview("the gate never passes if the chart's values turn off or rename " + c.webhook)
		}
		return g
	}
	var kinds []string
	for _, user := range filter(users, isKubernetes) {
		for _, kind := range customKinds(release, c, user) {
			if !slices.Contains(kinds, quote(kind)) {
				kinds = append(kinds, quote(kind))
			}
		}
	}
	// A dry run of the user's own object waits for its kind and for every webhook that checks it.
	for _, user := range filter(users, isManifest) {
		isOwn := len(customKinds(release, c, user)) > 0
		if isOwn && !c.hasWebhook && len(c.groups) > 0 || !isOwn && len(kinds) > 0 {
			continue
		}
		g := kubeGate("kube_admission", at, release)
		if yaml := g.manifest(user); yaml != "" {
			g.needsReview("the gate submits the object of " + user.Address + " in a dry run, so all that the object needs has to come before the gate")
			return g.set("yaml", yaml).setIf("namespace", user.Get("override_namespace"))
		}
	}
	if len(kinds) == 0 {
		return nil
	}
	g.kind = "kube_endpoint"
	if c.hasWebhook || isWait(at) {
		g.needsReview("the gate waits for the kinds, and not for a webhook or a controller")
	}
	if slices.ContainsFunc(users, func(user *node) bool { return isRelease(user) || len(countsOf(user)) > len(countsOf(release)) }) {
		g.needsReview("the gate never passes if the chart's values leave out one of those kinds")
	}
	return g.set("api_resources", list(kinds))
}

// sample sets the webhook of a well-known chart, and an object that it checks.
func (g *gate) sample(c chart) *gate {
	return g.set("webhooks", list([]string{quote(c.webhook)})).add("yaml = yamlencode({", c.sample, "})")
}

// unknownWebhookGate returns an admission gate for a webhook whose objects the files do not show.
func unknownWebhookGate(at, via *node) *gate {
	g := kubeGate("kube_admission", at, via).set("webhooks", `["`+placeholder+`.example.com"]`).add("# A sample of an object that the webhook checks.")
	return g.add("yaml = yamlencode({").set("apiVersion", quote(placeholder+".example.com/v1")).set("kind", `"ReplaceMe"`).add(probeName, "})")
}

// releaseGate returns the gate that waits for the objects of a release.
func releaseGate(at, release *node) *gate {
	g := kubeGate("helm_release", at, release)
	g.set("name", g.refOrCopy(release, "name", release.Get("name")))
	if namespace := g.ref(release, "namespace"); namespace != "" {
		g.set("namespace", namespace)
	} else {
		g.setIf("namespace", release.Get("namespace"))
	}
	if revision := g.revision(release); revision != "" {
		g.set("revision", revision)
	}
	return g
}

// revision returns HCL for a release's revision, or "". Its metadata is a list before version 3 of the helm provider.
func (g *gate) revision(release *node) string {
	metadata := g.ref(release, "metadata")
	if metadata == "" {
		return ""
	}
	// Version 3 has arguments where version 2 has nested blocks.
	for _, v := range []config.Value{release.Get("set"), release.Get("set_sensitive"), argumentOf(release.Provider, "kubernetes")} {
		if !v.IsWritten() || strings.Contains(v.Span().File.Path, ".json") {
			continue
		}
		if span := v.Span(); bytes.HasSuffix(bytes.TrimSpace(span.File.Text[:span.Start]), []byte("=")) {
			return metadata + ".revision"
		}
		return metadata + "[0].revision"
	}
	return "one(flatten([" + metadata + "])).revision"
}
