package schema

import (
	actionschema "github.com/hashicorp/terraform-plugin-framework/action/schema"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	providerschema "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// The framework has a schema package for each form, but their Attribute and Block interfaces are
// identical. So a Block is built once, from the resource package's types, for all forms.

// ResourceSchema returns b as the schema of a resource.
func (b Block) ResourceSchema() resourceschema.Schema {
	return resourceschema.Schema{MarkdownDescription: b.Description, Attributes: b.attributes(), Blocks: b.blocks()}
}

// DataSourceSchema returns b as the schema of a data source.
func (b Block) DataSourceSchema() dataschema.Schema {
	return dataschema.Schema{
		MarkdownDescription: b.Description,
		Attributes:          retype[dataschema.Attribute](b.attributes()),
		Blocks:              retype[dataschema.Block](b.blocks()),
	}
}

// ActionSchema returns b as the schema of an action.
func (b Block) ActionSchema() actionschema.Schema {
	return actionschema.Schema{
		MarkdownDescription: b.Description,
		Attributes:          retype[actionschema.Attribute](b.attributes()),
		Blocks:              retype[actionschema.Block](b.blocks()),
	}
}

// ProviderSchema returns b as the schema of a provider block.
func (b Block) ProviderSchema() providerschema.Schema {
	return providerschema.Schema{
		MarkdownDescription: b.Description,
		Attributes:          retype[providerschema.Attribute](b.attributes()),
		Blocks:              retype[providerschema.Block](b.blocks()),
	}
}

// EphemeralSchema returns b as the schema of an ephemeral resource.
func (b Block) EphemeralSchema() ephemeralschema.Schema {
	return ephemeralschema.Schema{
		MarkdownDescription: b.Description,
		Attributes:          retype[ephemeralschema.Attribute](b.attributes()),
		Blocks:              retype[ephemeralschema.Block](b.blocks()),
	}
}

func retype[To, From any](from map[string]From) map[string]To {
	to := make(map[string]To, len(from))
	for name, value := range from {
		to[name] = any(value).(To) // The interfaces have the same methods.
	}
	return to
}

func (b Block) blocks() map[string]resourceschema.Block {
	blocks := map[string]resourceschema.Block{}
	for _, nested := range b.Blocks {
		if nested.Repeated {
			blocks[nested.Name] = resourceschema.ListNestedBlock{
				MarkdownDescription: nested.Description,
				NestedObject:        resourceschema.NestedBlockObject{Attributes: nested.attributes(), Blocks: nested.blocks()},
			}
			continue
		}
		// The framework demands a single block's required attributes even when the block is
		// absent, so Validate enforces them in its place.
		attributes := map[string]resourceschema.Attribute{}
		for _, a := range nested.Attributes {
			if a.Required {
				a.Required, a.Description = false, "Required in this block. "+a.Description
			}
			attributes[a.Name] = a.schema()
		}
		blocks[nested.Name] = resourceschema.SingleNestedBlock{
			MarkdownDescription: nested.Description, Attributes: attributes, Blocks: nested.blocks(),
		}
	}
	return blocks
}

func (b Block) attributes() map[string]resourceschema.Attribute {
	attributes := map[string]resourceschema.Attribute{}
	for _, a := range b.Attributes {
		attributes[a.Name] = a.schema()
	}
	return attributes
}

func (a Attribute) schema() resourceschema.Attribute {
	doc, required, computed := a.Description, a.Required, a.IsOutput()
	optional := !required && !computed
	switch a.Kind {
	case Bool:
		return resourceschema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	case Int:
		return resourceschema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	case Strings:
		return resourceschema.ListAttribute{ElementType: types.StringType, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	case Ints:
		return resourceschema.ListAttribute{ElementType: types.Int64Type, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	case StringMap:
		return resourceschema.MapAttribute{ElementType: types.StringType, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	case Number:
		return resourceschema.NumberAttribute{MarkdownDescription: doc, Computed: computed}
	case Dynamic:
		return resourceschema.DynamicAttribute{MarkdownDescription: doc, Optional: optional}
	default:
		return resourceschema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly}
	}
}
