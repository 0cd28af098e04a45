package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// envtestVersion is the release of envtest's assets nearest to the pinned Kubernetes. They are the
// only official build of the API server for macOS, and bring the kubectl and etcd that go with it.
const envtestVersion = "v1.34.1"

// sites are where the official releases are published.
type sites struct {
	hashicorp, github, kubernetes, helm string
	// envtestIndex lists the checksums of envtest's assets.
	envtestIndex string
	// hashicorpKey signs Terraform's checksums. Empty means the key that hc-install carries.
	hashicorpKey string
}

var publicSites = sites{
	hashicorp:    "https://releases.hashicorp.com",
	github:       "https://github.com",
	kubernetes:   "https://dl.k8s.io",
	helm:         "https://get.helm.sh",
	envtestIndex: "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml",
}

// fetch is the fetcher for a machine without conda.
func (s sites) fetch(ctx context.Context, p Program, scratch string) (string, error) {
	if p.Binary == Terraform.Binary {
		return s.fetchTerraform(ctx, p, scratch)
	}
	archiveURL, checksumsURL := s.locate(p, runtime.GOOS, runtime.GOARCH)
	archive, err := downloadChecked(ctx, archiveURL, checksumsURL)
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, p.Binary)
	if strings.HasSuffix(archiveURL, "/"+p.Binary) {
		return path, os.WriteFile(path, archive, 0o755) // Kubernetes publishes the executable itself.
	}
	return path, extract(archive, p.Binary, path)
}

func (s sites) fetchTerraform(ctx context.Context, p Program, scratch string) (string, error) {
	pinned, err := version.NewVersion(p.Version)
	if err != nil {
		return "", err
	}
	release := releases.ExactVersion{
		Product: product.Terraform, Version: pinned, InstallDir: scratch, Timeout: 30 * time.Minute,
		ApiBaseURL: s.hashicorp, ArmoredPublicKey: s.hashicorpKey, HTTPClient: http.DefaultClient,
	}
	path, err := release.Install(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		// hc-install drops the error of a download that it rejects, and reports a missing file instead.
		return "", fmt.Errorf("the download broke off or did not match its checksum: %w", err)
	}
	return path, err
}

// locate returns the addresses of a program's archive and of the file that holds its checksum.
func (s sites) locate(p Program, goos, goarch string) (archive, checksums string) {
	onGitHub := func(repository string) string {
		return fmt.Sprintf("%s/%s/releases/download/v%s/", s.github, repository, p.Version)
	}
	zipIn := func(folder string) (string, string) {
		stem := folder + p.Binary + "_" + p.Version
		return fmt.Sprintf("%s_%s_%s.zip", stem, goos, goarch), stem + "_SHA256SUMS"
	}
	tarIn := func(folder string) (string, string) {
		stem := folder + p.Binary + "_" + p.Version
		return fmt.Sprintf("%s_%s_%s.tar.gz", stem, goos, goarch), stem + "_checksums.txt"
	}
	switch p {
	case OpenTofu, OldOpenTofu:
		return zipIn(onGitHub("opentofu/opentofu"))
	case KubectlProvider:
		return zipIn(onGitHub("alekc/terraform-provider-kubectl"))
	case APIServer, Kubectl, Etcd:
		return fmt.Sprintf("%s/kubernetes-sigs/controller-tools/releases/download/envtest-%[2]s/envtest-%[2]s-%s-%s.tar.gz",
			s.github, envtestVersion, goos, goarch), s.envtestIndex
	case ControllerManager, Scheduler:
		archive = fmt.Sprintf("%s/release/v%s/bin/%s/%s/%s", s.kubernetes, p.Version, goos, goarch, p.Binary)
		return archive, archive + ".sha256"
	case Helm:
		archive = fmt.Sprintf("%s/helm-v%s-%s-%s.tar.gz", s.helm, p.Version, goos, goarch)
		return archive, archive + ".sha256sum"
	case GolangciLint:
		stem := onGitHub("golangci/golangci-lint") + "golangci-lint-" + p.Version
		return fmt.Sprintf("%s-%s-%s.tar.gz", stem, goos, goarch), stem + "-checksums.txt"
	case Actionlint:
		return tarIn(onGitHub("rhysd/actionlint"))
	case Syft:
		return tarIn(onGitHub("anchore/syft"))
	case Goreleaser:
		folder := onGitHub("goreleaser/goreleaser")
		platform := strings.NewReplacer("linux", "Linux", "darwin", "Darwin", "amd64", "x86_64").Replace(goos + "_" + goarch)
		return folder + "goreleaser_" + platform + ".tar.gz", folder + "checksums.txt"
	default:
		return zipIn(fmt.Sprintf("%s/%s/%s/", s.hashicorp, p.Binary, p.Version))
	}
}
