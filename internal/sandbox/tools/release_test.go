package tools

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack returns an archive of the kind that name says, with a licence before the program.
func pack(t *testing.T, name string, p Program, content string) []byte {
	t.Helper()
	if path.Base(name) == p.Binary {
		return []byte(content)
	}
	var archive bytes.Buffer
	member := p.Binary
	if strings.HasPrefix(member, ProviderPrefix) {
		member += "_v" + p.Version + "_x5"
	}
	files := [][2]string{{"LICENSE", "terms"}, {member, content}}
	if strings.HasSuffix(name, ".zip") {
		writer := zip.NewWriter(&archive)
		for _, file := range files {
			w, err := writer.Create(file[0])
			check(t, err)
			io.WriteString(w, file[1])
		}
		check(t, writer.Close())
		return archive.Bytes()
	}
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, file := range files {
		check(t, writer.WriteHeader(&tar.Header{Name: "folder/" + file[0], Size: int64(len(file[1]))}))
		io.WriteString(writer, file[1])
	}
	check(t, writer.Close())
	check(t, compressor.Close())
	return archive.Bytes()
}

// publish serves a release of p on loopback whose checksum is that of the content "genuine".
func publish(t *testing.T, p Program, content string) sites {
	t.Helper()
	files := map[string][]byte{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, ok := files["http://"+r.Host+r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if strings.HasSuffix(r.URL.Path, ".json") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.Write(file)
	}))
	t.Cleanup(server.Close)
	s := sites{hashicorp: server.URL, github: server.URL, kubernetes: server.URL, helm: server.URL, envtestIndex: server.URL + "/index.yaml"}

	archive, checksums := s.locate(p, runtime.GOOS, runtime.GOARCH)
	name, genuine := path.Base(archive), pack(t, archive, p, "genuine")
	files[archive] = pack(t, archive, p, content)
	files[checksums] = fmt.Appendf(nil, "%x  other.zip\n%x  %s\n", sha256.Sum256(nil), sha256.Sum256(genuine), name)
	if name == p.Binary {
		files[checksums] = fmt.Appendf(nil, "%x", sha256.Sum256(genuine))
	}
	if checksums == s.envtestIndex {
		files[checksums] = fmt.Appendf(nil, "releases:\n  %s:\n    %s:\n      hash: %x\n      selfLink: %s\n",
			envtestVersion, name, sha512.Sum512(genuine), archive)
	}
	if p.Binary == Terraform.Binary {
		s.hashicorpKey, files[checksums+".sig"] = sign(t, files[checksums])
		files[strings.TrimSuffix(archive, name)+"index.json"] = fmt.Appendf(nil,
			`{"name":"terraform","version":%q,"shasums":%q,"shasums_signature":"%[2]s.sig",
			  "builds":[{"os":%q,"arch":%q,"filename":%q,"url":%q}]}`,
			p.Version, path.Base(checksums), runtime.GOOS, runtime.GOARCH, name, archive)
	}
	return s
}

func sign(t *testing.T, message []byte) (publicKey string, signature []byte) {
	t.Helper()
	signer, err := openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	check(t, err)
	var key, detached bytes.Buffer
	armored, err := armor.Encode(&key, openpgp.PublicKeyType, nil)
	check(t, err)
	check(t, signer.Serialize(armored))
	check(t, armored.Close())
	check(t, openpgp.DetachSign(&detached, signer, bytes.NewReader(message), nil))
	return key.String(), detached.Bytes()
}

func TestReleasesAreInstalledOnlyWithTheirChecksum(t *testing.T) {
	for _, p := range All() {
		t.Run(p.Name, func(t *testing.T) {
			store := t.TempDir()
			_, err := p.install(t.Context(), store, publish(t, p, "altered").fetch)
			if err == nil || !strings.Contains(err.Error(), "checksum") || !strings.Contains(err.Error(), p.Variable) {
				t.Fatalf("an altered archive gave %v, want an error about its checksum that names the variable", err)
			}
			if left, _ := filepath.Glob(filepath.Join(store, "*", "*")); len(left) > 0 {
				t.Fatalf("an altered archive left %v", left)
			}

			installed, err := p.install(t.Context(), store, publish(t, p, "genuine").fetch)
			check(t, err)
			content, err := os.ReadFile(installed)
			check(t, err)
			info, err := os.Stat(installed)
			check(t, err)
			if string(content) != "genuine" || info.Mode()&0o100 == 0 {
				t.Errorf("installed %q with mode %v", content, info.Mode())
			}
		})
	}
}

func TestReleaseAddresses(t *testing.T) {
	for p, want := range map[Program]string{
		OpenTofu:        "opentofu/opentofu/releases/download/v1.11.5/tofu_1.11.5_darwin_amd64.zip",
		Etcd:            "controller-tools/releases/download/envtest-v1.34.1/envtest-v1.34.1-darwin-amd64.tar.gz",
		Helm:            "get.helm.sh/helm-v4.2.0-darwin-amd64.tar.gz",
		Goreleaser:      "goreleaser/goreleaser/releases/download/v2.11.2/goreleaser_Darwin_x86_64.tar.gz",
		Syft:            "anchore/syft/releases/download/v1.44.0/syft_1.44.0_darwin_amd64.tar.gz",
		HelmProvider:    "hashicorp.com/terraform-provider-helm/3.1.2/terraform-provider-helm_3.1.2_darwin_amd64.zip",
		KubectlProvider: "alekc/terraform-provider-kubectl/releases/download/v2.1.3/terraform-provider-kubectl_2.1.3_darwin_amd64.zip",
	} {
		if got, _ := publicSites.locate(p, "darwin", "amd64"); !strings.HasSuffix(got, want) {
			t.Errorf("%s is at %s, want …%s", p.Name, got, want)
		}
	}
}
