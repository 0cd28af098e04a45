package config

import (
	"bytes"
	"path/filepath"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/scan/shell"
)

// Script is what a provisioner or Google's gcloud module runs.
type Script struct {
	*shell.Script
	// Provisioner is the zero Value for the gcloud module.
	Provisioner       Value
	Remote, OnDestroy bool
	// Varies is true if a condition or a loop in HCL decides which of the commands are there.
	Varies bool

	// values are the interpolations that Marker stands for in the commands.
	values []Value
}

// Value returns the interpolation that a Marker stands for.
func (s *Script) Value(marker string) Value {
	if i, err := strconv.Atoi(strings.Trim(marker, "_value")); err == nil && i < len(s.values) {
		return s.values[i]
	}
	return Value{}
}

// ReadScripts sets Scripts of every node.
func (r *Root) ReadScripts() {
	for _, n := range r.Nodes {
		if n.Kind == "resource" {
			n.readProvisioners()
		}
		if n.Kind == "module" && strings.Contains(n.Keyword("source"), "gcloud") && (n.Child == nil || !n.Child.Own()) {
			n.readGcloudModule()
		}
	}
}

func (n *Node) readProvisioners() {
	for _, p := range n.All("provisioner", "local-exec") {
		s := &Script{Provisioner: p, OnDestroy: p.Get("when").Keyword() == "destroy"}
		s.parse(n, s.render(p.Get("command")))
	}
	for _, p := range n.All("provisioner", "remote-exec") {
		s := &Script{Provisioner: p, Remote: true, OnDestroy: p.Get("when").Keyword() == "destroy"}
		text := s.render(p.Get("inline"))
		for path := range strings.Lines(s.render(p.Get("script")) + "\n" + s.render(p.Get("scripts"))) {
			uploaded, _ := s.readFile(n, strings.TrimSpace(path))
			text += "\n" + uploaded
		}
		s.parse(n, text)
	}
}

func (n *Node) readGcloudModule() {
	for _, phase := range []string{"create", "destroy"} {
		if entrypoint, body := n.Get(phase+"_cmd_entrypoint"), n.Get(phase+"_cmd_body"); entrypoint.IsSet() || body.IsSet() {
			s := &Script{OnDestroy: phase == "destroy"}
			program := "gcloud"
			if entrypoint.IsSet() {
				program = s.render(entrypoint)
			}
			s.parse(n, program+" "+s.render(body))
		}
		if command := n.Get("kubectl_" + phase + "_command"); command.IsSet() {
			s := &Script{OnDestroy: phase == "destroy"}
			s.parse(n, s.render(command))
		}
	}
}

func (s *Script) parse(n *Node, text string) {
	environment := map[string]string{}
	for _, variable := range s.Provisioner.Get("environment").resolve(false).Arguments() {
		environment[variable.Name] = s.render(variable.Value)
	}
	// A remote machine has the files that the block uploads to it.
	uploads := map[string]string{}
	for _, upload := range n.All("provisioner", "file") {
		uploads[s.render(upload.Get("destination"))] = s.render(upload.Get("source"))
	}
	s.Script = shell.Parse(text, environment, func(path string) (string, bool) {
		if s.Remote {
			path = uploads[path]
		}
		return s.readFile(n, path)
	})
	n.Scripts = append(n.Scripts, s)
}

// readFile returns the text of a shell script. A relative path starts at working_dir, or at the root module.
func (s *Script) readFile(n *Node, name string) (string, bool) {
	dir := n.In.Root.Dir()
	if workingDir := s.Provisioner.Get("working_dir"); workingDir.IsSet() {
		dir = s.localPath(n, dir, s.render(workingDir))
	}
	if name == "" || filepath.IsAbs(name) {
		return "", false
	}
	text, err := readText(s.localPath(n, dir, name))
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	isShell := bytes.HasPrefix(firstLine, []byte("#!")) && bytes.Contains(firstLine, []byte("sh")) || strings.Contains(name, ".sh")
	return string(text), err == nil && isShell
}

// localPath resolves a path that may start with path.module, path.root or path.cwd.
func (s *Script) localPath(n *Node, dir, name string) string {
	if marker := Marker().FindString(name); marker != "" && strings.HasPrefix(strings.TrimPrefix(name, "./"), marker) {
		_, name, _ = strings.Cut(name, marker)
		v := s.Value(marker).resolve(false)
		dir = n.In.Root.Dir()
		if v.expr != nil && strings.Contains(v.source(), "path.module") {
			dir = v.node.In.Module.Dir
		}
	}
	return filepath.Join(dir, name)
}
