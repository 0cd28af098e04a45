package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/tools"
)

func (s *sandbox) path(name ...string) string { return filepath.Join(s.dir, filepath.Join(name...)) }

// envFile is for a POSIX shell to source.
func (s *sandbox) envFile() string { return s.path("env") }

func (s *sandbox) writeFiles(ctx context.Context) error {
	if err := s.linkPrograms(ctx); err != nil {
		return err
	}
	config := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", s.path("mirror"))
	return errors.Join(
		os.WriteFile(s.path("cli.tfrc"), []byte(config), 0o600),
		os.WriteFile(s.path("kubeconfig"), s.cluster.Kubeconfig(), 0o600),
		os.WriteFile(s.envFile(), []byte(s.script()), 0o600),
	)
}

// linkPrograms fills a folder for the PATH, and a mirror from which init works as it usually does.
func (s *sandbox) linkPrograms(ctx context.Context) error {
	inMirror := func(source, version, binary string) string {
		return s.path("mirror", source, version, runtime.GOOS+"_"+runtime.GOARCH, binary)
	}
	built, err := tools.Readiness()
	if err != nil {
		return err
	}
	// The version is the one that the examples pin.
	links := map[string]string{inMirror(cli.Source, "0.3.0", tools.ProviderPrefix+"readiness"): built, s.path("bin", "tfready"): built}
	for _, p := range append(tools.Providers(), tools.Terraform, tools.OpenTofu, tools.Kubectl, tools.Helm) {
		path, err := p.Path(ctx)
		if err != nil {
			return err
		}
		sources := p.Sources()
		if len(sources) == 0 {
			links[s.path("bin", p.Binary)] = path
		}
		for _, source := range sources {
			links[inMirror(source, p.Version, p.Binary)] = path
		}
	}
	for link, target := range links {
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link)); err != nil {
			return err
		}
	}
	return nil
}

// clearKubeVariables keeps the user's own settings from leading a provider to a real cluster.
const clearKubeVariables = `for name in $(env | sed -n 's/^\(KUBE_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done; unset name
`

func (s *sandbox) script() string {
	env := s.google.Env()
	maps.Copy(env, map[string]string{
		"GOOGLE_OAUTH_ACCESS_TOKEN": s.cluster.Token,
		"KUBECONFIG":                s.path("kubeconfig"),
		"KUBE_CONFIG_PATH":          s.path("kubeconfig"),
		"TF_CLI_CONFIG_FILE":        s.path("cli.tfrc"),
		"CHECKPOINT_DISABLE":        "1",
		"READINESS_PROGRESS_FILE":   "/dev/tty",
	})
	script := clearKubeVariables
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if env[name] == "" {
			script += "unset " + name + "\n"
		} else {
			script += "export " + name + "=" + quote(env[name]) + "\n"
		}
	}
	return script + "export PATH=" + quote(s.path("bin")) + `:"$PATH"` + "\n"
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
