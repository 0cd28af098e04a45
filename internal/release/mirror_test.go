//go:build acceptance && linux

// Only on Linux does SSL_CERT_FILE make the CLIs trust the mirror's certificate.

package release

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/pki"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const (
	hostPlatform = runtime.GOOS + "_" + runtime.GOARCH
	stem         = project + "_" + version
)

var platforms = []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64", "windows_arm64"}

// The steps are those of the guide to installing.
func TestInstallFromAMirror(t *testing.T) {
	t.Parallel()
	checkout := clone(t)
	makeDist(t, checkout)
	wantRegistryLayout(t, checkout)
	addOtherPlatforms(t, checkout)
	m := makeMirror(t, checkout)
	home, env := otherHome(t)
	run(t, checkout, env, "make", "install")

	cli.Both(t, func(t *testing.T, c cli.CLI) {
		author := m.workspace(t, c)
		m.lock(author, "darwin_arm64")
		// A lock file from another platform is refused, until the documented command adds to it.
		if init := author.Run("init", "-no-color"); init.ExitCode == 0 || !strings.Contains(init.Stderr, "checksums") {
			t.Fatalf("init did not refuse a lock file without this platform:\n%s", init)
		}
		m.lock(author, platforms...)
		committed := author.Read(lockFile)
		for _, hash := range m.hashes {
			if !strings.Contains(committed, hash) {
				t.Errorf("the lock file lacks %s:\n%s", hash, committed)
			}
		}

		pipeline := m.workspace(t, c)
		pipeline.Write(lockFile, committed)
		wantAGateToBlockAnApply(t, pipeline, "-lockfile=readonly")

		// With no CLI configuration: a developer's make install, and the folder that HCP Terraform reads.
		developer, remote := c.Workspace(t), c.Workspace(t)
		developer.Setenv("HOME", home)
		check(t, os.CopyFS(filepath.Join(remote.Dir, "terraform.d", "plugins", cli.Source, version, hostPlatform), m.hostArchive(t)))
		for _, w := range []*cli.Workspace{developer, remote} {
			w.Unsetenv("TF_CLI_CONFIG_FILE")
			w.Config("")
			w.Write(lockFile, committed)
			w.Run("init", "-lockfile=readonly").WantSuccess()
		}

		wantStateToMove(t, pipeline, m)
	})
}

// makeDist builds for this machine's platform alone, since each other one would compile every dependency again.
func makeDist(t *testing.T, checkout string) {
	t.Helper()
	goreleaser, syft := must(tools.Goreleaser.Path(t.Context())), must(tools.Syft.Path(t.Context()))
	settings := string(must(os.ReadFile(filepath.Join(checkout, ".goreleaser.yml"))))
	if want := "targets: [" + strings.Join(platforms, ", ") + "]"; !strings.Contains(settings, want) {
		t.Errorf("the release's settings lack %q", want)
	}
	// goreleaser wants a remote that has an owner and a name. Nothing here contacts it.
	run(t, checkout, nil, "git", "remote", "set-url", "origin", "https://git.invalid/readiness/"+project+".git")
	run(t, checkout, nil, goreleaser, "check")
	env := []string{tools.Goreleaser.Variable + "=" + goreleaser, tools.Syft.Variable + "=" + syft}
	run(t, checkout, env, "make", "dist", "PLATFORMS="+hostPlatform)
}

func wantRegistryLayout(t *testing.T, checkout string) {
	t.Helper()
	name := stem + "_" + hostPlatform + ".zip"
	archive := filepath.Join(checkout, "dist", name)
	manifest := filepath.Join(checkout, "terraform-registry-manifest.json")
	want := fmt.Sprintf("%x  %s\n%x  %s\n",
		sha256.Sum256(must(os.ReadFile(archive))), name, sha256.Sum256(must(os.ReadFile(manifest))), stem+"_manifest.json")
	if sums := string(must(os.ReadFile(filepath.Join(checkout, "dist", stem+"_SHA256SUMS")))); sums != want {
		t.Errorf("the checksums are\n%swant\n%s", sums, want)
	}

	reader := must(zip.OpenReader(archive))
	defer reader.Close()
	var names []string
	for _, file := range reader.File {
		names = append(names, file.Name)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"LICENSE", project + "_v" + version}) {
		t.Errorf("the archive holds %v", names)
	}

	sbom := string(must(os.ReadFile(archive + ".spdx.json")))
	for _, module := range []string{"k8s.io/client-go", "stdlib"} {
		if !strings.Contains(sbom, "pkg:golang/"+module+"@") {
			t.Errorf("the SBOM does not list %s", module)
		}
	}
}

// addOtherPlatforms adds a small archive to the release for each platform that was not built.
func addOtherPlatforms(t *testing.T, checkout string) {
	t.Helper()
	checksums := filepath.Join(checkout, "dist", stem+"_SHA256SUMS")
	sums := must(os.ReadFile(checksums))
	for _, platform := range platforms {
		if platform == hostPlatform {
			continue
		}
		var archive bytes.Buffer
		writer := zip.NewWriter(&archive)
		io.WriteString(must(writer.Create(project+"_v"+version)), "a program for "+platform)
		check(t, writer.Close())
		name := stem + "_" + platform + ".zip"
		check(t, os.WriteFile(filepath.Join(checkout, "dist", name), archive.Bytes(), 0o644))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	check(t, os.WriteFile(checksums, sums, 0o644))
}

// mirror is the folder that make mirror wrote, served over TLS.
type mirror struct {
	dir, url, caPEM string
	// hashes has the h1 hash of each platform.
	hashes []string
}

func makeMirror(t *testing.T, checkout string) mirror {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "our providers")
	printed := run(t, checkout, nil, "make", "mirror", "MIRROR="+dir)
	hashes := regexp.MustCompile(`h1:\S+`).FindAllString(printed, -1)
	if len(hashes) != len(platforms) {
		t.Fatalf("make mirror did not print a hash for each platform:\n%s", printed)
	}
	ca := pki.NewCA("mirror")
	server := httptest.NewUnstartedServer(http.FileServer(http.Dir(dir)))
	server.TLS = ca.Server().TLSConfig()
	server.StartTLS()
	t.Cleanup(server.Close)
	return mirror{dir: dir, url: server.URL + "/", caPEM: ca.PEM, hashes: hashes}
}

// workspace returns one whose CLI installs from the mirror.
func (m mirror) workspace(t *testing.T, c cli.CLI) *cli.Workspace {
	t.Helper()
	w := c.Workspace(t)
	example := checkoutFile("examples/guides/installing/mirror.tfrc")
	w.Setenv("TF_CLI_CONFIG_FILE", w.Write("mirror.tfrc", strings.Replace(example, "https://providers.example.com/", m.url, 1)))
	w.Setenv("SSL_CERT_FILE", w.Write("ca.pem", m.caPEM))
	w.Config("")
	return w
}

func (m mirror) lock(w *cli.Workspace, platforms ...string) {
	args := []string{"providers", "lock", "-net-mirror=" + m.url}
	for _, platform := range platforms {
		args = append(args, "-platform="+platform)
	}
	w.Run(append(args, cli.Source)...).WantSuccess()
}

func (m mirror) hostArchive(t *testing.T) *zip.ReadCloser {
	reader := must(zip.OpenReader(filepath.Join(m.dir, cli.Source, stem+"_"+hostPlatform+".zip")))
	t.Cleanup(func() { reader.Close() })
	return reader
}

// wantStateToMove gives an applied workspace the address of a private registry. The mirror serves that address too.
func wantStateToMove(t *testing.T, w *cli.Workspace, m mirror) {
	t.Helper()
	host := w.CLI.Name + ".example.com"
	check(t, os.Symlink("terraform.local", filepath.Join(m.dir, host)))
	address := host + "/readiness/readiness"
	w.Write("mirror.tfrc", strings.ReplaceAll(w.Read("mirror.tfrc"), "terraform.local", host))
	w.Write("versions.tf", fmt.Sprintf("terraform {\nrequired_providers {\nreadiness = { source = %q }\n}\n}", address))

	w.Run("state", "replace-provider", "-auto-approve", cli.Source, address).WantSuccess()
	w.Run("init").WantSuccess()
	w.Plan().WantNoChanges()
}
