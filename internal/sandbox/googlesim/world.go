package googlesim

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Resource is anything that can exist in the simulated world. Pass it by value.
type Resource interface {
	// ID is unique in the world. It is the Terraform id, where that is a path.
	ID() string
}

// entry is a resource with what Google would have added to it.
type entry struct {
	resource Resource
	// serial distinguishes a re-created resource from the one that had its name.
	serial  int
	created time.Time
	// sent is what a client wrote, which is returned with the typed fields merged over it.
	sent object
}

type world struct {
	settings Settings
	entries  map[string]*entry
	serial   int
	// running has a channel for each unfinished operation that a client started, which is closed at its end.
	running map[string]chan struct{}
}

func newWorld() world {
	return world{
		settings: Settings{OperationTime: DefaultOperationTime},
		entries:  map[string]*entry{},
		running:  map[string]chan struct{}{},
	}
}

// Put adds or overwrites resources, all at one instant, and creates the
// projects that they are in. An overwritten resource keeps its unique id and
// its creation time: Delete it first to re-create it.
func (s *Sim) Put(resources ...Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range resources {
		s.world.put(r)
	}
}

// Delete removes resources at one instant, with whatever lies below their ids
// (a cluster's pools), and whether or not Google would have allowed it.
func (s *Sim) Delete(resources ...Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range resources {
		s.world.remove(r.ID())
	}
}

// Get returns the resource that has key's id.
func Get[T Resource](s *Sim, key T) (T, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return find[T](&s.world, key.ID())
}

// List returns every resource of one type, oldest first.
func List[T Resource](s *Sim) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return all[T](&s.world, "")
}

// Edit changes the resource that has key's id, and reports whether there is
// one. change must not call the simulator.
func Edit[T Resource](s *Sim, key T, change func(*T)) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := find[T](&s.world, key.ID())
	if ok {
		change(&r)
		s.world.put(r)
	}
	return ok
}

func (w *world) put(r Resource) *entry {
	id := r.ID()
	e := w.entries[id]
	if e == nil {
		w.serial++
		e = &entry{serial: w.serial, created: time.Now()}
		w.entries[id] = e
	}
	e.resource = r
	if project := (Project{Name: segment(id, "projects")}); project.Name != "" && w.entries[project.ID()] == nil {
		w.put(project)
	}
	return e
}

func (w *world) remove(id string) {
	maps.DeleteFunc(w.entries, func(key string, _ *entry) bool {
		return key == id || strings.HasPrefix(key, id+"/")
	})
}

func find[T Resource](w *world, id string) (T, bool) {
	var r T
	e, ok := w.entries[id]
	if ok {
		r, ok = e.resource.(T)
	}
	return r, ok
}

// all returns the resources of one type whose ids have a prefix, oldest first.
func all[T Resource](w *world, prefix string) []T {
	var found []T
	for id, e := range w.entries {
		if r, ok := e.resource.(T); ok && strings.HasPrefix(id, prefix) {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return cmp.Compare(w.entries[a.ID()].serial, w.entries[b.ID()].serial) })
	return found
}

// uid is 64 hex digits that no other resource has had.
func (e *entry) uid() string {
	sum := sha256.Sum256(fmt.Append(nil, e.serial, e.created.UnixNano()))
	return hex.EncodeToString(sum[:])
}

// numericID is a Compute id: a 64-bit integer in a JSON string.
func (e *entry) numericID() string {
	return strconv.FormatInt(4_000_000_000_000_000_000+int64(e.serial), 10)
}

func timestamp(t time.Time) string {
	return t.UTC().Format(time.RFC3339Nano)
}

func (w *world) operationName() string {
	w.serial++
	return fmt.Sprintf("operation-%d-%d", time.Now().UnixMilli(), w.serial)
}

const computeRoot = "https://www.googleapis.com/compute/v1/"

func projectPath(project string) string {
	return "projects/" + cmp.Or(project, DefaultProject)
}

// segment returns what follows a collection's name in a path, or "".
func segment(path, collection string) string {
	parts := strings.Split(relative(path), "/")
	for i := 0; i+1 < len(parts); i++ {
		if parts[i] == collection {
			return parts[i+1]
		}
		if parts[i] != "global" {
			i++ // Skip the name, which may be the same word as a collection.
		}
	}
	return ""
}

func lastSegment(path string) string {
	return path[strings.LastIndex(path, "/")+1:]
}

// relative cuts a link down to its part from "projects/" on.
func relative(link string) string {
	if i := strings.Index(link, "projects/"); i >= 0 {
		return link[i:]
	}
	return link
}

func isZone(location string) bool {
	return strings.Count(location, "-") >= 2
}

func regionOf(location string) string {
	if isZone(location) {
		return location[:strings.LastIndex(location, "-")]
	}
	return location
}

// scopeOf turns a zone, a region, or "" or "global" into a Compute scope.
func scopeOf(location string) string {
	switch {
	case location == "" || location == "global":
		return "global"
	case isZone(location):
		return "zones/" + location
	default:
		return "regions/" + location
	}
}

func computeID(project, location, collection, name string) string {
	return projectPath(project) + "/" + scopeOf(location) + "/" + collection + "/" + name
}

// splitComputeID takes projects/P/SCOPE/COLLECTION/NAME apart.
func splitComputeID(id string) (scope, collection string) {
	parts := strings.Split(id, "/")
	if len(parts) < 5 {
		return "", ""
	}
	return strings.Join(parts[2:len(parts)-2], "/"), parts[len(parts)-2]
}

// resolve turns a link, an id or a bare name into an id. A bare name is looked
// for in the given project and location.
func resolve(ref, project, location, collection string) string {
	switch {
	case ref == "" || strings.Contains(ref, "projects/"):
		return relative(ref)
	case strings.Contains(ref, "/"):
		return projectPath(project) + "/" + ref
	default:
		return computeID(project, location, collection, ref)
	}
}

func networkID(ref, project string) string {
	return resolve(ref, project, "global", "networks")
}

func subnetworkID(ref, project, location string) string {
	return resolve(ref, project, regionOf(cmp.Or(location, DefaultRegion)), "subnetworks")
}

// link is the form in which Compute's answers refer to an id.
func link(id string) string {
	if id == "" {
		return ""
	}
	return computeRoot + relative(id)
}

// each maps a slice.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
