package gate

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gate/tfvalue"
)

// Command is a gate as tfready wait runs it. It waits as the data source does, and takes the same arguments.
type Command[E Env] struct {
	// Name has no prefix, as in Definition.
	Name string
	// Schema has the arguments and the outputs.
	Schema schema.Block
	// Run waits. Beside the attributes of Schema, config may have others, which are ignored.
	Run func(ctx context.Context, host *Host[E], config tftypes.Value) Outcome
}

// Outcome is how a command ended. Its messages are redacted, and its outputs are those of the data source.
type Outcome struct {
	Ready bool
	// Invalid says that the arguments were refused, and nothing was checked.
	Invalid  bool
	Messages []Message
	// Outputs holds each output as JSON, ready among them, except those that are sensitive. Unless the gate
	// is ready, it also has the last reason.
	Outputs map[string]json.RawMessage
}

// Message is an error or a warning.
type Message struct {
	IsError         bool
	Summary, Detail string
}

// Refused returns the Outcome of a command whose arguments have the given errors.
func Refused(diags diag.Diagnostics) Outcome {
	return Outcome{Invalid: true, Messages: messagesOf(diags)}
}

// Command returns the gate as a command.
func (d Definition[E, Args, Out]) Command() Command[E] {
	return Command[E]{Name: d.Name, Schema: d.fullSchema(asCommand), Run: d.runCommand}
}

func (d Definition[E, Args, Out]) runCommand(ctx context.Context, host *Host[E], config tftypes.Value) Outcome {
	r := d.runner(asCommand)
	r.host = host
	if diags := r.validate(ctx, config); diags.HasError() {
		return Refused(diags)
	}
	if diags := r.preview(ctx, config).diags; diags.HasError() {
		return Refused(diags)
	}
	result := r.wait(ctx, config, opRead, nil)
	state := tfvalue.FieldsOf(result.state)
	outcome := Outcome{Ready: isReady(state), Messages: messagesOf(result.diags), Outputs: map[string]json.RawMessage{}}
	for _, a := range d.fullSchema(asCommand).Attributes {
		if a.IsOutput() && !a.Sensitive {
			outcome.Outputs[a.Name] = tfvalue.JSON(state[a.Name])
		}
	}
	if !outcome.Ready {
		outcome.Outputs["reason"] = tfvalue.JSON(tfvalue.Text(result.reason))
	}
	return outcome
}

func messagesOf(diags diag.Diagnostics) []Message {
	var messages []Message
	for _, d := range diags {
		messages = append(messages, Message{IsError: d.Severity() == diag.SeverityError, Summary: d.Summary(), Detail: d.Detail()})
	}
	return messages
}
