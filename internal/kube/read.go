package kube

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"terraform-provider-readiness/internal/wait"
)

const (
	pageSize     = 500
	listMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

// Get reads one object. IsMissing tells whether the error means that it does not exist.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (*unstructured.Unstructured, error) {
	if err := CheckName(name); err != nil {
		return nil, wait.Failedf("%s", err).Err(nil)
	}
	return c.object(ctx, resource, namespace, Request{Path: resource.Path(namespace, name)})
}

// Send makes a request about a resource, such as a dry run of a POST or a PATCH, and returns
// the object that the server answers with.
func (c *Client) Send(ctx context.Context, resource Resource, request Request) (*unstructured.Unstructured, error) {
	return c.object(ctx, resource, "", request)
}

func (c *Client) object(ctx context.Context, resource Resource, namespace string, request Request) (*unstructured.Unstructured, error) {
	answer, err := c.openResource(ctx, resource, namespace, request)
	if err != nil {
		return nil, err
	}
	body, err := answer.read(ctx)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if kjson.Unmarshal(body, &object.Object) != nil || object.GetKind() != resource.Kind {
		return nil, answer.notKubernetesError()
	}
	return object, nil
}

// openResource calls Open for a path under a resource. If the answer shows that the kind may no longer be
// served, it forgets the kind's discovery.
func (c *Client) openResource(ctx context.Context, resource Resource, namespace string, request Request) (*Answer, error) {
	if err := CheckName(namespace); err != nil && namespace != "" {
		return nil, wait.Failedf("%s", err).Err(nil)
	}
	answer, err := c.Open(ctx, request)
	if code := StatusOf(err).Code; code == http.StatusServiceUnavailable || (code == http.StatusNotFound && !IsMissing(err)) {
		c.ForgetKind(resource.GroupVersionKind)
	}
	return answer, err
}

// Selection picks objects of one kind. With no namespace it covers all of them.
type Selection struct {
	Namespace string
	Labels    string
	Fields    string

	// MetadataOnly asks for the objects' metadata alone.
	MetadataOnly bool
}

func (s Selection) query() url.Values {
	query := url.Values{}
	if s.Labels != "" {
		query.Set("labelSelector", s.Labels)
	}
	if s.Fields != "" {
		query.Set("fieldSelector", s.Fields)
	}
	return query
}

// List calls each for every selected object, until it returns false. It holds one object at a
// time, and returns the resource version from which a watch would miss nothing.
// After an error, each may have seen only some of the objects.
func (c *Client) List(ctx context.Context, resource Resource, selection Selection, each func(*unstructured.Unstructured) bool) (string, error) {
	query := selection.query()
	query.Set("limit", strconv.Itoa(pageSize))
	request := Request{Path: resource.Path(selection.Namespace, ""), Query: query}
	if selection.MetadataOnly {
		request.Header = http.Header{"Accept": {listMetadata}}
	}
	for {
		answer, err := c.openResource(ctx, resource, selection.Namespace, request)
		if err != nil {
			return "", err
		}
		page, err := readPage(answer.Body, resource, func(object *unstructured.Unstructured) bool {
			wait.Answered(ctx)
			return each(object)
		})
		answer.close()
		_, syntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, errStopped):
			return page.ResourceVersion, nil
		case syntax, errors.Is(err, errNotAList):
			return "", answer.notKubernetesError()
		case err != nil:
			return "", c.transportError(ctx, answer.session, err)
		case page.Continue == "":
			return page.ResourceVersion, nil
		}
		query.Set("continue", page.Continue)
	}
}

// CurrentVersion returns a resource version from which to watch a collection, without reading it.
func (c *Client) CurrentVersion(ctx context.Context, resource Resource, namespace string) (string, error) {
	answer, err := c.openResource(ctx, resource, namespace, Request{
		Path: resource.Path(namespace, ""), Query: url.Values{"limit": {"1"}}, Header: http.Header{"Accept": {listMetadata}},
	})
	if err != nil {
		return "", err
	}
	var list metav1.PartialObjectMetadataList
	err = answer.Decode(ctx, &list)
	return list.ResourceVersion, err
}

var (
	errStopped  = errors.New("the caller has seen enough")
	errNotAList = errors.New("the answer is not a list")
)

// readPage decodes one page of a list an object at a time, since a page of large Secrets can have hundreds
// of megabytes.
func readPage(body io.Reader, resource Resource, each func(*unstructured.Unstructured) bool) (metav1.ListMeta, error) {
	var (
		page     metav1.ListMeta
		hasItems bool
	)
	decoder := json.NewDecoder(body)
	if token, err := decoder.Token(); err != nil {
		return page, err
	} else if token != json.Delim('{') {
		return page, errNotAList
	}
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "items":
			hasItems = true
			err = readItems(decoder, resource, each)
		case key == "metadata":
			err = decoder.Decode(&page)
		default:
			err = decoder.Decode(&json.RawMessage{})
		}
		if err != nil {
			return page, err
		}
	}
	// The closing brace proves that nothing was cut off.
	if _, err := decoder.Token(); err != nil {
		return page, err
	}
	if !hasItems {
		return page, errNotAList
	}
	_, err := io.Copy(io.Discard, body)
	return page, err
}

func readItems(decoder *json.Decoder, resource Resource, each func(*unstructured.Unstructured) bool) error {
	if token, err := decoder.Token(); err != nil || token == nil {
		return err
	} else if token != json.Delim('[') {
		return errNotAList
	}
	var raw json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		object := &unstructured.Unstructured{}
		if kjson.Unmarshal(raw, &object.Object) != nil || object.Object == nil {
			return errNotAList
		}
		// Items of built-in kinds do not repeat their kind.
		object.SetGroupVersionKind(resource.GroupVersionKind)
		if !each(object) {
			return errStopped
		}
	}
	_, err := decoder.Token()
	return err
}

// ParallelReads bounds the requests that one check has under way.
const ParallelReads = 8
