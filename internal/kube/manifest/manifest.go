package manifest

import (
	"errors"
	"fmt"
	"strings"

	"terraform-provider-readiness/internal/input"
)

const (
	// MaxBytes is the most that a manifest may have, and the most that its aliases may add.
	MaxBytes = 32 << 20
	// MaxObjects is the most objects that a manifest may have, repeated ones included.
	MaxObjects = 10_000
	// maxDocuments is the most documents. It is higher than MaxObjects, since a document may be empty.
	maxDocuments = 10 * MaxObjects
)

// ErrNoObjects is the error for a manifest that is empty, or has only comments.
var ErrNoObjects = errors.New("the manifest holds no objects")

// Object is one object of a manifest.
type Object struct {
	APIVersion, Kind string
	// Namespace, Name and GenerateName are empty where the manifest sets none.
	Namespace, Name, GenerateName string
	// Content is the whole object, typed as in an unstructured.Unstructured.
	Content map[string]any
	Position
}

// Position is a place in a manifest. Both numbers start at 1, and Line counts from the top.
type Position struct{ Document, Line int }

// Errorf returns an error that starts with the position.
func (p Position) Errorf(format string, args ...any) error {
	return fmt.Errorf("document %d, line %d: %s", p.Document, p.Line, fmt.Sprintf(format, args...))
}

// Read returns the objects of text in order, with lists unpacked and repeats kept. There is at
// least one, and each has an apiVersion and a kind. It may have no name.
func Read(text string) ([]Object, error) {
	var r reader
	if err := r.read(text); err != nil {
		return nil, err
	}
	if len(r.objects) == 0 {
		return nil, ErrNoObjects
	}
	return r.objects, nil
}

// ReadInstalled is Read for a manifest that Helm has installed, and that the user may have no way to edit.
// It accepts what Helm does, and skipped says which parts it left out. There may be no objects. It is an
// error if the text is over a limit, or if it has documents and none can be read.
func ReadInstalled(text string) (objects []Object, skipped []error, err error) {
	r := reader{installed: true}
	if err := r.read(text); err != nil {
		return nil, nil, err
	}
	if len(r.objects) == 0 && len(r.skipped) > 0 {
		return nil, nil, r.skipped[0]
	}
	return r.objects, r.skipped, nil
}

func (r *reader) read(text string) error {
	if len(text) > MaxBytes {
		return fmt.Errorf("the manifest has %d bytes, and the limit is %d MiB", len(text), MaxBytes>>20)
	}
	for doc := range documents(lineEnds.Replace(input.Text([]byte(text)))) {
		if doc.Document > maxDocuments {
			return doc.Errorf("the manifest has more than %d documents, which is the limit", maxDocuments)
		}
		err := r.document(doc)
		atLimit := len(r.objects) == MaxObjects || r.aliased > MaxBytes
		switch {
		case err == nil:
		case r.installed && !atLimit:
			r.skipped = append(r.skipped, err)
		default:
			return err
		}
	}
	return nil
}

// RequireNames returns an error for the first object that has no name.
func RequireNames(objects []Object) error {
	for _, object := range objects {
		switch {
		case object.Name != "":
		case object.GenerateName != "":
			return object.Errorf("the %s has only metadata.generateName, so it cannot be looked up; give it a name, or find it by a label selector", object.Kind)
		default:
			return object.Errorf("the %s has no metadata.name", object.Kind)
		}
	}
	return nil
}

type reader struct {
	objects []Object
	// aliased estimates the bytes of memory that aliases have added so far.
	aliased int
	// installed is true in ReadInstalled, and skipped is then what has been left out.
	installed bool
	skipped   []error
}

// add appends the object or objects in a document's value. itemLines gives the line of each item if the
// value is a list.
func (r *reader) add(value any, at Position, itemLines []int) error {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		return r.addItems(value, at, itemLines)
	case map[string]any:
		if len(value) == 0 || isHelmPullNotice(value) {
			return nil
		}
		if items, ok := listItems(value); ok {
			return r.addItems(items, at, itemLines)
		}
		if _, hasItems := value["items"].([]any); hasItems && value["metadata"] == nil {
			return at.Errorf("this has items, but its kind is not List")
		}
		if len(r.objects) == MaxObjects {
			return at.Errorf("the manifest has more than %d objects, which is the limit", MaxObjects)
		}
		object, err := identify(value, at)
		if err != nil {
			return err
		}
		r.objects = append(r.objects, object)
		return nil
	default:
		return at.Errorf("this is plain text, not a Kubernetes object; if it is the path of a manifest, read it with file()")
	}
}

func (r *reader) addItems(items []any, at Position, lines []int) error {
	for i, item := range items {
		if i < len(lines) {
			at.Line = lines[i]
		}
		if err := r.add(item, at, nil); err != nil {
			return err
		}
	}
	return nil
}

// isHelmPullNotice recognizes what `helm template` prints ahead of a chart from an OCI registry.
func isHelmPullNotice(value map[string]any) bool {
	return len(value) == 2 && value["Pulled"] != nil && value["Digest"] != nil
}

// listItems unpacks a List, or a typed list such as PodList, whose items leave out their kind.
// A custom kind may end in "List" too, but then it has a name.
func listItems(value map[string]any) ([]any, bool) {
	kind, _ := value["kind"].(string)
	itemKind, suffixed := strings.CutSuffix(kind, "List")
	items, isList := value["items"].([]any)
	if kind == "List" {
		return items, isList || value["items"] == nil
	}
	if !suffixed || !isList || named(value) {
		return nil, false
	}
	for _, item := range items {
		if item, ok := item.(map[string]any); ok && item["kind"] == nil && item["apiVersion"] == nil {
			item["kind"], item["apiVersion"] = itemKind, value["apiVersion"]
		}
	}
	return items, true
}

func named(value map[string]any) bool {
	metadata, _ := value["metadata"].(map[string]any)
	return metadata["name"] != nil
}

func identify(content map[string]any, at Position) (Object, error) {
	object := Object{Content: content, Position: at}
	metadata, ok := content["metadata"].(map[string]any)
	if !ok && content["metadata"] != nil {
		return Object{}, at.Errorf("metadata is not a mapping")
	}
	for _, field := range []struct {
		path     string
		value    any
		into     *string
		required bool
	}{
		{"kind", content["kind"], &object.Kind, true},
		{"apiVersion", content["apiVersion"], &object.APIVersion, true},
		{"metadata.name", metadata["name"], &object.Name, false},
		{"metadata.generateName", metadata["generateName"], &object.GenerateName, false},
		{"metadata.namespace", metadata["namespace"], &object.Namespace, false},
	} {
		text, ok := field.value.(string)
		switch {
		case !ok && field.value != nil:
			return Object{}, at.Errorf("%s is not a string; put it in quotes", field.path)
		case text == "" && field.required:
			return Object{}, at.Errorf("the object has no %s", field.path)
		case strings.Contains(text, "\n"):
			return Object{}, at.Errorf("%s spans several lines", field.path)
		}
		*field.into = text
	}
	if parts := strings.Split(object.APIVersion, "/"); len(parts) > 2 || parts[0] == "" || parts[len(parts)-1] == "" {
		return Object{}, at.Errorf("apiVersion must look like v1 or apps/v1")
	}
	return object, nil
}
