package provider

import (
	"context"
	"io"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/progress"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/kube/program"
)

// Command is a gate as tfready wait runs it.
type Command struct {
	Name string
	// Schema has the data source's arguments and outputs, and the provider's google block and progress_format.
	Schema schema.Block

	gate gate.Command[*env]
}

// Commands returns every gate as a command.
func Commands() []Command {
	var commands []Command
	for _, g := range gates {
		c := Command{gate: g.Command()}
		c.Name = c.gate.Name
		c.Schema = c.gate.Schema
		c.Schema.Attributes = append(c.Schema.Attributes, progressFormatAttribute)
		c.Schema.Blocks = append(c.Schema.Blocks, googleBlock)
		commands = append(commands, c)
	}
	return commands
}

// Run waits, and writes its progress to stderr. arguments is a JSON object with the shape of Schema.
func (c Command) Run(ctx context.Context, arguments []byte, stderr io.Writer) gate.Outcome {
	defer program.StopAll()
	config, err := tfprotov6.DynamicValue{JSON: arguments}.Unmarshal(c.Schema.DataSourceSchema().Type().TerraformType(ctx))
	if err != nil {
		return gate.Refused(schema.Invalid(err))
	}
	if diags := c.Schema.Validate(ctx, config); diags.HasError() {
		return gate.Refused(diags)
	}
	// The arguments serve as the provider's block too. A kubernetes block among them is still the gate's own.
	data, diags := newHost(ctx, config, true)
	if diags.HasError() {
		return gate.Refused(diags)
	}
	data.Progress = &progress.Log{Writer: stderr, Format: data.Progress.Format}
	// The exit status must mean ready, and nothing here is refreshed or destroyed.
	data.Variables = gate.Variables{Timeout: data.Variables.Timeout}
	data.Parallelism = 0
	return c.gate.Run(ctx, data, config)
}
