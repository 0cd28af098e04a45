package provider

import (
	"errors"
	"fmt"

	"terraform-provider-readiness/internal/gate/schema"
)

// emptyOr lets "" pass as not set, as modules written for hashicorp/google expect.
func emptyOr(check func(string) error) func(string) error {
	return func(value string) error {
		if value == "" {
			return nil
		}
		return check(value)
	}
}

// refuseEmpty is for a list whose absence has a meaning. An empty one usually comes from a value
// that has not been filled in, and taking it for absent would check less than was meant.
func refuseEmpty(attribute string, list []string) error {
	if list != nil && len(list) == 0 {
		return schema.On(attribute, errors.New("the list is empty: check the value that feeds it, or pass null where it may be left out"))
	}
	return nil
}

// filled refuses an empty string, for the same reason as refuseEmpty, before it runs check.
func filled(check func(string) error) func(string) error {
	return func(text string) error {
		if text == "" {
			return errors.New("the value is empty: check what feeds it, or pass null to leave it out")
		}
		return check(text)
	}
}

// parseInto parses an argument, unless it was left out.
func parseInto[T any](into *T, attribute, text string, parse func(string) (T, error)) (err error) {
	if text != "" {
		*into, err = parse(text)
	}
	return schema.On(attribute, err)
}

// parseEach parses the items of a list, and places each error on its item. Only a list that was left out gives nil.
func parseEach[T any](attribute string, texts []string, parse func(string) (T, error)) ([]T, error) {
	if texts == nil {
		return nil, nil
	}
	items, errs := make([]T, len(texts)), make([]error, len(texts))
	for i, text := range texts {
		item, err := parse(text)
		items[i], errs[i] = item, schema.On(fmt.Sprintf("%s.%d", attribute, i), err)
	}
	return items, errors.Join(errs...)
}
