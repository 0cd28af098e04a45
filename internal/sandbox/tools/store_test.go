package tools

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAVariableNamesTheUsersOwnCopy(t *testing.T) {
	own := filepath.Join(t.TempDir(), "own")
	check(t, os.WriteFile(own, nil, 0o755))
	paths := map[string]func() (string, error){ReadinessVariable: Readiness}
	for _, p := range All() {
		paths[p.Variable] = func() (string, error) { return p.Path(t.Context()) }
	}
	for variable, path := range paths {
		t.Setenv(variable, own)
		if got, err := path(); got != own {
			t.Errorf("%s gave %q, %v", variable, got, err)
		}
		t.Setenv(variable, own+"-missing")
		if _, err := path(); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("a wrong %s gave %v, want an error that names it", variable, err)
		}
	}
}

func TestCallersAtOnceShareOneInstall(t *testing.T) {
	var fetches atomic.Int32
	fetch := func(_ context.Context, _ Program, scratch string) (string, error) {
		fetches.Add(1)
		path := filepath.Join(scratch, "fetched")
		return path, os.WriteFile(path, nil, 0o755)
	}
	store := t.TempDir()
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if path, err := Etcd.install(t.Context(), store, fetch); err != nil || !exists(path) {
				t.Errorf("got %q, %v", path, err)
			}
		})
	}
	callers.Wait()
	if got := fetches.Load(); got != 1 {
		t.Errorf("fetched %d times", got)
	}
}
