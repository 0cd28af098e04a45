package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"terraform-provider-readiness/internal/scan/shell"
)

// kubeKinds gives the API version and kind for each name that kubectl takes.
var kubeKinds = sync.OnceValue(func() map[string]string {
	kinds := map[string]string{}
	for _, names := range []string{
		"v1/Pod po", "v1/Service svc", "v1/Secret", "v1/ConfigMap cm", "v1/Namespace ns", "v1/Node no", "v1/ServiceAccount sa",
		"v1/PersistentVolumeClaim pvc", "apps/v1/Deployment deploy", "apps/v1/StatefulSet sts", "apps/v1/DaemonSet ds",
		"batch/v1/Job", "networking.k8s.io/v1/Ingress ing ingresses", "apiextensions.k8s.io/v1/CustomResourceDefinition crd crds",
		"apiregistration.k8s.io/v1/APIService", "cert-manager.io/v1/Certificate cert", "cert-manager.io/v1/ClusterIssuer",
		"gateway.networking.k8s.io/v1/Gateway", "gateway.networking.k8s.io/v1/GatewayClass", "cert-manager.io/v1/Issuer", "v1/Endpoints ep",
		"storage.k8s.io/v1/StorageClass sc", "networking.gke.io/v1/ManagedCertificate", "argoproj.io/v1alpha1/Application",
		"admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1/MutatingWebhookConfiguration",
	} {
		aliases := strings.Fields(names)
		singular := strings.ToLower(aliases[0][strings.LastIndex(aliases[0], "/")+1:])
		for _, name := range append(aliases[1:], singular, singular+"s") {
			kinds[name] = aliases[0]
		}
	}
	return kinds
})

var (
	jsonPathTest  = pattern(`^jsonpath=\{?((?:\.\w+(?:\[\d+\])?)+)\}?(?:=([\w.-]+))?$`)
	conditionPath = pattern(`^\.status\.conditions\[\?\(@\.type *== *["'](\w+)["']\)\]\.status$`)
)

// typeOf returns the API version and kind for a name such as "deploy" or "deployments.apps", or "".
func typeOf(name string) string {
	name, group, _ := strings.Cut(strings.ToLower(name), ".")
	full := kubeKinds()[name]
	known, _, _ := strings.Cut(full, "/")
	return onlyIf(group == "" || strings.HasSuffix(group, known), full)
}

// ofKind sets api_version and kind from a name that kubectl takes.
func (g *gate) ofKind(name string) *gate {
	full := cmp.Or(typeOf(name), placeholder+".example.com/v1/ReplaceMe")
	i := strings.LastIndex(full, "/")
	return g.set("api_version", quote(full[:i])).set("kind", quote(full[i+1:]))
}

const (
	kubectlValues = "-n --namespace -l --selector --field-selector -f --filename -o --output --for --timeout --request-timeout --context --kubeconfig --raw"
	kubectlOthers = "-A --all-namespaces --all --no-headers --ignore-not-found -w --watch"
)

// kubectlGates returns the gates that check what a kubectl command and its loop do, or nil. There is one for each object.
func (s script) kubectlGates(c *shell.Command, e expectation) (gates []*gate) {
	line := c.Split(kubectlValues)
	verb := line.Word(0)
	targets := line.Words[min(1, len(line.Words)):]
	if verb == "rollout" {
		targets = targets[min(1, len(targets)):]
	}
	if !line.HasOnly(kubectlValues+" "+kubectlOthers) || len(line.Repeated) > 0 {
		return nil
	}
	switch file := line.Get("-f", "--filename"); {
	case verb == "cluster-info" || verb == "version" || strings.HasSuffix(line.Get("--raw"), "z") || verb == "get" && e.onlySuccess() && listsAll(line):
		if s.OnDestroy || e.goal != shell.Success {
			return nil
		}
		return []*gate{s.kubectlGate("kube_endpoint", line).set("stable_for", `"10s"`)}
	case verb != "wait" && verb != "get" && verb != "rollout":
		return nil
	case file != "":
		g := s.kubectlGate("kube_manifest", line)
		path := s.path(g, file)
		if path == "" || verb == "get" || s.OnDestroy || s.Remote || !strings.HasSuffix(file, "ml") || strings.Contains(file, "://") || !isUsual(line.Get("--for")) {
			return nil
		}
		g.unsafe("the gate compares the objects with the file").set("yaml", "file("+path+")")
		if line.Has("-n", "--namespace") {
			g.set("namespace", s.word(g, line.Get("-n", "--namespace")))
		}
		return []*gate{g}
	}
	for _, object := range objectsOf(targets) {
		g := s.objectGate(line, e, object[0], object[1])
		if g == nil {
			return nil
		}
		gates = append(gates, g)
	}
	return gates
}

// listsAll reports whether a command lists a kind with no name, which succeeds as soon as the server answers.
func listsAll(line shell.Line) bool {
	return len(line.Words) == 2 && !strings.Contains(line.Word(1), "/") && slices.Contains([]string{"v1/Node", "v1/Namespace", "v1/Pod"}, typeOf(line.Word(1)))
}

// objectsOf returns the kind and name of each object in arguments such as "deploy/a svc/b", "deploy a b" or "pods,jobs".
func objectsOf(targets []string) (objects [][2]string) {
	if len(targets) == 0 {
		return nil
	}
	if strings.Contains(targets[0], "/") {
		for _, target := range targets {
			kind, name, _ := strings.Cut(target, "/")
			objects = append(objects, [2]string{kind, cmp.Or(name, shell.Computed)})
		}
		return objects
	}
	names := targets[1:]
	if len(names) == 0 {
		names = []string{""}
	}
	for kind := range strings.SplitSeq(targets[0], ",") {
		for _, name := range names {
			objects = append(objects, [2]string{kind, name})
		}
	}
	return objects
}

// isUsual reports whether the built-in rules cover a --for. They also stop at a failed Job or a stalled rollout.
func isUsual(condition string) bool {
	wanted := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(condition), "condition="), "=true")
	return slices.Contains([]string{"", "ready", "available", "complete", "established"}, wanted)
}

// objectGate returns the gate for one object of a kubectl command, or for all that it selects if name is "".
func (s script) objectGate(line shell.Line, e expectation, kind, name string) *gate {
	g := s.kubectlGate("kube_object", line)
	if strings.Contains(kind, "__") {
		return nil
	}
	g.ofKind(kind)
	if namespace := line.Get("-n", "--namespace"); namespace != "" {
		g.set("namespace", s.word(g, namespace))
	} else if name == "" && !line.Has("-A", "--all-namespaces") {
		g.set("namespace", `"default"`)
	}
	if !line.Has("-n", "--namespace", "-A", "--all-namespaces") && len(g.kubernetes) > 0 && strings.HasPrefix(g.kubernetes[0], "config_path") {
		g.needsReview("the gate looks in the namespace default, and kubectl in that of the kubeconfig's context")
	}
	if selector := line.Get("-l", "--selector"); name != "" {
		g.set("name", s.word(g, name))
	} else {
		g.set("label_selector", cmp.Or(onlyIf(selector == "", `""`), s.word(g, selector)))
	}
	if line.Has("--field-selector") {
		g.set("field_selector", s.word(g, line.Get("--field-selector")))
	}
	if typeOf(kind) == "batch/v1/Job" || typeOf(kind) == "v1/Pod" && name == "" {
		g.needsReview("on a stack that is already applied, the gate waits for Jobs or Pods that may have ended or been deleted")
	}

	isGet := line.Word(0) == "get"
	waitsUntilGone := line.Get("--for") == "delete" || isGet && name != "" && e.goal == shell.Failure && e.filter == nil && !e.comparesOutput()
	switch {
	case waitsUntilGone:
		g.kind = "kube_gone"
		if !s.OnDestroy {
			g.mode = "data"
			g.needsReview("the gate is a data source, so it checks in every plan")
		}
		return g
	case s.OnDestroy || !isGet && e.goal != shell.Success:
		return nil
	case isGet && !s.expectObject(g, line, e, name), !isGet && !s.expectCondition(g, line.Get("--for"), kind):
		return nil
	}
	if strings.HasPrefix(typeOf(kind), "apps/") {
		causes, _ := causesOf(s.at)
		if deployer := first(filter(causes, func(c *node) bool { return c.In == s.at.In && c.Repetition() == "" })); deployer != nil {
			g.triggers = g.rolloutOf(deployer)
		}
	}
	return g
}

// expectCondition sets what the --for of "kubectl wait" asks for, and reports whether it could.
func (s script) expectCondition(g *gate, condition, kind string) bool {
	wanted, isCondition := strings.CutPrefix(condition, "condition=")
	switch test := jsonPathTest().FindStringSubmatch(condition); {
	case isUsual(condition) && (condition == "" || typeOf(kind) != ""):
	case condition == "create":
		g.set("ready_when", `"true"`)
	case test != nil && test[2] == "":
		g.set("ready_when", quote("object"+test[1]+" != null"))
	case test != nil:
		g.set("ready_when", s.word(g, "string(object"+test[1]+") == '"+test[2]+"'"))
	case isCondition && !strings.Contains(wanted, "__"):
		conditionType, status, _ := strings.Cut(wanted, "=")
		g.set("conditions", "{ "+quote(capitalize(conditionType))+" = "+quote(capitalize(cmp.Or(status, "true")))+" }")
	default:
		return false
	}
	return true
}

// expectObject sets what a loop on "kubectl get" asks for, and reports whether it could.
func (s script) expectObject(g *gate, line shell.Line, e expectation, name string) bool {
	output := line.Get("-o", "--output")
	path, isPath := strings.CutPrefix(output, "jsonpath=")
	path = strings.TrimSuffix(strings.TrimPrefix(strings.Trim(path, `'"`), "{"), "}")
	if name == "" {
		path = strings.TrimPrefix(strings.TrimPrefix(path, ".items[0]"), ".items[*]")
	}
	prints := e.notEmpty && e.filter == nil && len(e.equals)+len(e.differs) == 0 && !e.unclear
	condition := conditionPath().FindStringSubmatch(path)
	switch {
	case e.onlySuccess() && name != "" && !line.Has("--ignore-not-found"), prints && (output == "" || output == "name"):
		g.set("ready_when", `"true"`)
	case isPath && condition != nil && e.wantsOneOf("True"):
		g.set("conditions", "{ "+quote(condition[1])+` = "True" }`)
	case isPath && e.condition("object", path) != "":
		g.set("ready_when", s.word(g, e.condition("object", path)))
	case output == "json" && name != "" && e.condition("object", "") != "":
		g.set("ready_when", s.word(g, e.condition("object", "")))
	default:
		return false
	}
	return true
}

// kubectlGate starts a gate that connects to the cluster which a kubectl command uses.
func (s script) kubectlGate(kind string, line shell.Line) *gate {
	g := newGate(kind, s.at)
	if s.Remote {
		return g
	}
	for _, c := range s.Commands {
		login := c.Split(gcloudValues + " --name --profile")
		if i := slices.Index(login.Words, "get-credentials"); c.Name == "gcloud" && i > 0 && login.Word(i-1) == "clusters" {
			g.kubernetes = []string{"gke {", "cluster = " + cmp.Or(s.word(g, login.Word(i+1)), quote(placeholder))}
			s.addConnection(g, "location", login.Get("--location", "--region", "--zone"))
			s.addConnection(g, "project", login.Get("--project"))
			s.addConnection(g, "endpoint", cmp.Or(onlyIf(login.Has("--internal-ip"), "private"), onlyIf(login.Has("--dns-endpoint"), "dns")))
			g.kubernetes = append(g.kubernetes, "}")
			g.needsProject = !login.Has("--project")
			return g
		}
		if c.Name == "aws" && login.Word(1) == "update-kubeconfig" {
			command := []string{`"aws"`, `"eks"`, `"update-kubeconfig"`}
			for _, flag := range []string{"--name", "--region", "--profile"} {
				if login.Has(flag) {
					command = append(command, quote(flag), cmp.Or(s.word(g, login.Get(flag)), quote(placeholder)))
				}
			}
			g.kubernetes = []string{"config_command = [" + strings.Join(command, ", ") + `, "--dry-run"]`}
			return g
		}
	}
	kubeconfig := cmp.Or(line.Get("--kubeconfig"), s.Variables["KUBECONFIG"])
	context := line.Get("--context")
	if strings.Contains(kubeconfig, shell.Computed) || kubeconfig+context == "" && (kubernetesProviderOf(s.at) != nil || s.at.In.Provider("readiness") != nil) {
		return g // The module's providers most likely use the same cluster.
	}
	if kubeconfig == "" {
		g.needsReview("the gate reads ~/.kube/config, and not KUBECONFIG")
	}
	g.kubernetes = append(g.kubernetes, "config_path = "+cmp.Or(s.path(g, cmp.Or(kubeconfig, "~/.kube/config")), quote(placeholder)))
	s.addConnection(g, "config_context", context)
	return g
}

// path returns HCL for a file that a command names, as seen from where Terraform runs, or "".
func (s script) path(g *gate, word string) string {
	text := s.word(g, word)
	workingDir := s.Provisioner.Get("working_dir")
	changesFolder := slices.ContainsFunc(s.Commands, func(c *shell.Command) bool { return c.Name == "cd" })
	switch {
	case text == "" || strings.ContainsAny(word[:1], "/~") || !changesFolder && !workingDir.IsSet():
		return text
	case changesFolder || strings.HasPrefix(word, "__value") || g.copy(workingDir) == "":
		g.needsReview("the gate reads its file from Terraform's folder, and the script runs in another")
		return text
	}
	folder := g.copy(workingDir)
	if _, known := workingDir.Literal(); known && strings.HasPrefix(folder, `"`) && !strings.Contains(folder, "?") {
		return strings.TrimSuffix(folder, `"`) + "/" + text[1:]
	}
	return `"${` + folder + "}/" + text[1:]
}

func (s script) addConnection(g *gate, name, word string) {
	if word != "" {
		g.kubernetes = append(g.kubernetes, name+" = "+cmp.Or(s.word(g, word), quote(placeholder)))
	}
}

// capitalize makes the first letter upper case, as in a condition's type and status. kubectl accepts either case.
func capitalize(word string) string {
	return strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
}
