package provider

import (
	"slices"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

// projectAttribute is the project of a target that is given by a bare name.
var projectAttribute = schema.Attribute{
	Name: "project", Check: emptyOr(resourcename.CheckProject),
	Description: "The project of a bare name. Defaults to the provider's.",
}

// checkResourceName returns a function that validates an id, self link or name of one of the kinds.
func checkResourceName(kinds ...resourcename.Kind) func(string) error {
	return func(text string) error {
		_, err := resourcename.Parse(text, kinds...)
		return err
	}
}

// resolveAll parses a list of ids or links, and drops duplicates.
func resolveAll(client *gcp.Client, attribute string, texts []string, kinds []resourcename.Kind) ([]resourcename.Name, error) {
	all, err := parseEach(attribute, texts, func(text string) (resourcename.Name, error) {
		return client.Resolve(text, resourcename.Place{}, kinds...)
	})
	var names []resourcename.Name
	for _, name := range all {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}
