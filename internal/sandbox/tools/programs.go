package tools

import (
	"runtime"
	"strings"
)

// Program is one executable at a pinned version.
type Program struct {
	// Name identifies the program on the command line of cmd/tools.
	Name string
	// Binary is the name of the executable.
	Binary string
	// Version has no leading "v".
	Version string
	// Variable is the environment variable that names a copy to use in place of the pinned one.
	Variable string

	condaPackage string
}

// The command-line programs and servers.
var (
	Terraform    = Program{"terraform", "terraform", "1.15.5", "SANDBOX_TERRAFORM", "terraform"}
	OpenTofu     = Program{"tofu", "tofu", "1.11.5", "SANDBOX_TOFU", "opentofu"}
	OldTerraform = Program{"old-terraform", "terraform", "1.5.7", "SANDBOX_OLD_TERRAFORM", "terraform"}
	OldOpenTofu  = Program{"old-tofu", "tofu", "1.9.1", "SANDBOX_OLD_TOFU", "opentofu"}
	APIServer    = Program{"kube-apiserver", "kube-apiserver", "1.34.3", "SANDBOX_KUBE_APISERVER", "kubernetes-server"}
	Kubectl      = Program{"kubectl", "kubectl", "1.34.3", "SANDBOX_KUBECTL", "kubernetes-client"}
	Etcd         = Program{"etcd", "etcd", "3.4.16", "SANDBOX_ETCD", "etcd"}
	Helm         = Program{"helm", "helm", "4.2.0", "SANDBOX_HELM", "kubernetes-helm"}
	GolangciLint = Program{"golangci-lint", "golangci-lint", "2.12.2", "SANDBOX_GOLANGCI_LINT", "golangci-lint"}
	Goreleaser   = Program{"goreleaser", "goreleaser", "2.11.2", "SANDBOX_GORELEASER", "goreleaser"}
	Syft         = Program{"syft", "syft", "1.44.0", "SANDBOX_SYFT", "syft"}
	Actionlint   = Program{"actionlint", "actionlint", "1.7.12", "SANDBOX_ACTIONLINT", "actionlint"}
)

// HasControllers says whether ControllerManager and Scheduler are released for this platform.
const HasControllers = runtime.GOOS == "linux"

// The programs that roll workloads out.
var (
	ControllerManager = Program{"kube-controller-manager", "kube-controller-manager", "1.34.3", "SANDBOX_KUBE_CONTROLLER_MANAGER", "kubernetes-server"}
	Scheduler         = Program{"kube-scheduler", "kube-scheduler", "1.34.3", "SANDBOX_KUBE_SCHEDULER", "kubernetes-server"}
)

// The providers that run downstream of gates.
var (
	KubernetesProvider = provider("kubernetes", "3.1.0", "SANDBOX_PROVIDER_KUBERNETES")
	HelmProvider       = provider("helm", "3.1.2", "SANDBOX_PROVIDER_HELM")
	KubectlProvider    = provider("kubectl", "2.1.3", "SANDBOX_PROVIDER_KUBECTL")
	GoogleProvider     = provider("google", "7.33.0", "SANDBOX_PROVIDER_GOOGLE")
	HTTPProvider       = provider("http", "3.6.0", "SANDBOX_PROVIDER_HTTP")
	TimeProvider       = provider("time", "0.14.0", "SANDBOX_PROVIDER_TIME")
)

// ProviderPrefix starts the name of every provider's executable.
const ProviderPrefix = "terraform-provider-"

func provider(name, version, variable string) Program {
	name = ProviderPrefix + name
	return Program{Name: name, Binary: name, Version: version, Variable: variable, condaPackage: name}
}

// Sources lists the addresses by which either CLI may know a provider. Other programs have none.
func (p Program) Sources() []string {
	name, isProvider := strings.CutPrefix(p.Binary, ProviderPrefix)
	if !isProvider {
		return nil
	}
	sources := []string{"registry.terraform.io/hashicorp/" + name, "registry.opentofu.org/hashicorp/" + name}
	if p == KubectlProvider {
		sources = append(sources, "registry.terraform.io/alekc/kubectl", "registry.opentofu.org/alekc/kubectl")
	}
	return sources
}

// Providers lists the downstream providers.
func Providers() []Program {
	return []Program{KubernetesProvider, HelmProvider, KubectlProvider, GoogleProvider, HTTPProvider, TimeProvider}
}

// All lists every pinned program that this platform has.
func All() []Program {
	programs := []Program{
		Terraform, OpenTofu, OldTerraform, OldOpenTofu, APIServer, Kubectl, Etcd, Helm, GolangciLint, Goreleaser, Syft, Actionlint,
	}
	if HasControllers {
		programs = append(programs, ControllerManager, Scheduler)
	}
	return append(programs, Providers()...)
}
