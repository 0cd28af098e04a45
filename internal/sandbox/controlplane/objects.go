package controlplane

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const mergePatch = "application/merge-patch+json"

// Apply creates or updates each object of a YAML text, in order, by server-side apply. Those that
// name no namespace go in the given one. A CRD may be followed at once by an object of its kind.
// An object's status, if it has one, is written too, by a second request.
func (c *Client) Apply(ctx context.Context, namespace, text string) ([]Ref, error) {
	var refs []Ref
	documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		var object unstructured.Unstructured
		if err := documents.Decode(&object.Object); errors.Is(err, io.EOF) {
			return refs, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) == 0 {
			continue
		}
		ref := Ref{object.GetAPIVersion(), object.GetKind(), cmp.Or(object.GetNamespace(), namespace), object.GetName()}
		if err := c.apply(ctx, ref, object); err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
}

func (c *Client) apply(ctx context.Context, ref Ref, object unstructured.Unstructured) error {
	body, err := json.Marshal(object.Object)
	if err != nil {
		return err
	}
	// A new CRD, and a new server's default namespace, take a moment to be there.
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		_, err = c.send(ctx, http.MethodPatch, ref, "?fieldManager=sandbox&force=true", "application/apply-patch+yaml", body)
		if !errors.Is(err, ErrNotFound) || time.Now().After(deadline) {
			break
		}
	}
	status, ok := object.Object["status"]
	if err != nil || !ok {
		return err
	}
	if body, err = json.Marshal(status); err != nil {
		return err
	}
	return c.PatchStatus(ctx, ref, string(body))
}

// Patch merges YAML or JSON into an object, as in `{spec: {replicas: 2}}`. A list replaces the old
// one, and null removes a field.
func (c *Client) Patch(ctx context.Context, ref Ref, patch string) error {
	body, err := toJSON(patch)
	if err != nil {
		return err
	}
	_, err = c.send(ctx, http.MethodPatch, ref, "", mergePatch, body)
	return err
}

// PatchStatus merges YAML or JSON into an object's status, as in `{readyReplicas: 2}`, whether or not
// its kind has the status subresource.
func (c *Client) PatchStatus(ctx context.Context, ref Ref, status string) error {
	body, err := toJSON(status)
	if err != nil {
		return err
	}
	body = []byte(`{"status":` + string(body) + `}`)
	_, err = c.send(ctx, http.MethodPatch, ref, "/status", mergePatch, body)
	if errors.Is(err, ErrNotFound) {
		_, err = c.send(ctx, http.MethodPatch, ref, "", mergePatch, body)
	}
	return err
}

// Get reads an object.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	body, err := c.send(ctx, http.MethodGet, ref, "", "", nil)
	if err != nil {
		return nil, err
	}
	var object unstructured.Unstructured
	return &object, object.UnmarshalJSON(body)
}

// Delete deletes an object with no grace period. Its finalizers still hold it.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	_, err := c.send(ctx, http.MethodDelete, ref, "?gracePeriodSeconds=0&propagationPolicy=Background", "", nil)
	return err
}

// toJSON starts a document first, or the library would take flow-style YAML for JSON.
func toJSON(text string) ([]byte, error) {
	return yaml.ToJSON([]byte("---\n" + text))
}
