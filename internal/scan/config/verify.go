package config

import (
	"fmt"
	"slices"

	"terraform-provider-readiness/internal/scan/edit"
)

// Verify reads the tree as it would be after some patches. It returns an error if a file would no longer
// parse, or if there would be a new dangling reference or a new cycle.
func (t *Tree) Verify(patches []edit.Patch) error {
	edited := map[string][]byte{}
	for _, p := range patches {
		edited[p.File.Path] = p.Text()
	}
	after := *t
	after.found = nil
	after.roots = nil
	after.modules = map[string]*Module{}
	copies := map[*Module]*Module{}
	var changed []*Module
	for dir, m := range t.modules {
		if copies[m] == nil {
			copies[m] = new(*m)
			copies[m].Instances = nil
			copies[m].instantiated = false
			if slices.ContainsFunc(m.paths, func(file string) bool { return edited[file] != nil }) {
				changed = append(changed, copies[m])
			}
		}
		after.modules[dir] = copies[m]
	}
	for _, m := range t.found {
		after.found = append(after.found, copies[m])
	}
	readAll(changed, edited)
	for _, m := range changed {
		for _, p := range m.problems {
			if edited[p.File] != nil {
				return fmt.Errorf("%s:%d: %s", t.Relative(p.File), p.Line, p.Message)
			}
		}
	}
	after.buildRoots()
	for _, r := range after.roots {
		i := slices.IndexFunc(t.roots, func(old *Root) bool { return old.Dir() == r.Dir() })
		if i < 0 {
			continue
		}
		for reference := range r.dangling {
			if !t.roots[i].dangling[reference] {
				return fmt.Errorf("%s would refer to %s, which is not declared", t.Relative(reference.dir), reference.address)
			}
		}
		if r.hasCycle() && !t.roots[i].hasCycle() {
			return fmt.Errorf("the module in %s would have a dependency cycle", t.Relative(r.Dir()))
		}
	}
	return nil
}

// hasCycle takes away the nodes that wait for nothing, until only cycles and what follows them are left.
func (r *Root) hasCycle() bool {
	waiting := make(map[*Node]int, len(r.Nodes))
	var free []*Node
	for _, n := range r.Nodes {
		for _, part := range []*Node{n, n.start} {
			switch {
			case part == nil:
			case len(part.dependencies) == 0:
				free = append(free, part)
			default:
				waiting[part] = len(part.dependencies)
			}
		}
	}
	for ; len(free) > 0; free = free[1:] {
		for _, n := range free[0].dependents {
			if waiting[n]--; waiting[n] == 0 {
				delete(waiting, n)
				free = append(free, n)
			}
		}
	}
	return len(waiting) > 0
}
