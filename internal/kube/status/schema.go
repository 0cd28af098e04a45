package status

// Schema says what a custom kind's status can hold.
type Schema int

const (
	// SchemaUnknown means that the CRD was not needed, or could not be read.
	SchemaUnknown Schema = iota
	// SchemaWithStatus means that a controller is expected to write a status.
	SchemaWithStatus
	// SchemaWithoutStatus means that the kind is plain data, and ready when it exists.
	SchemaWithoutStatus
	// SchemaWithEmptyStatus means that the server prunes whatever is written to the status.
	SchemaWithEmptyStatus
	// SchemaWithGenerationOnly means that the status can say nothing but which generation was seen.
	SchemaWithGenerationOnly
)

// SchemaOf reads a CustomResourceDefinition for one of its versions, such as "v1".
func SchemaOf(crd map[string]any, version string) Schema {
	const preserves = "x-kubernetes-preserve-unknown-fields"
	for served := range fields(crd).each("spec", "versions") {
		if served.text("name") != version {
			continue
		}
		root := served.child("schema", "openAPIV3Schema")
		status := root.child("properties", "status")
		declared := status.child("properties")
		switch {
		case status == nil && !served.has("subresources", "status"):
			return SchemaWithoutStatus
		case root == nil, root.flag(preserves), fields(crd).flag("spec", "preserveUnknownFields"),
			status.flag(preserves), status.has("additionalProperties"), status != nil && status.text("type") != "object":
			return SchemaWithStatus
		case len(declared) == 0:
			return SchemaWithEmptyStatus
		case holdsOnlyGenerations(declared):
			return SchemaWithGenerationOnly
		default:
			return SchemaWithStatus
		}
	}
	return SchemaUnknown
}

// NeedsSchema reports whether Judge's verdict for this object depends on its Schema.
func NeedsSchema(content map[string]any) bool {
	o := newObject(content)
	return ruleFor(o) == nil && holdsOnlyGenerations(o.status)
}

// holdsOnlyGenerations is also true of an empty status.
func holdsOnlyGenerations(status fields) bool {
	for name := range status {
		if !isGenerationName(name) {
			return false
		}
	}
	return true
}
