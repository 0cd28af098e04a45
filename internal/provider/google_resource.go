package provider

import (
	"errors"
	"net/url"

	"terraform-provider-readiness/internal/expr"
	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/resource"
)

type googleResourceArgs struct {
	expressionArgs
	Name       string            `tfsdk:"name"`
	Service    string            `tfsdk:"service"`
	APIVersion string            `tfsdk:"api_version"`
	Query      map[string]string `tfsdk:"query"`
}

type googleResourceOut struct {
	State  *string           `tfsdk:"state"`
	Values map[string]string `tfsdk:"values"`
}

var googleResourceGate = definition[googleResourceArgs, googleResourceOut]{
	Name: "google_resource",
	Description: "Waits until anything that a Google API can GET is ready: a resource, a job or a list. " +
		"It uses built-in rules, or your own CEL expression.",
	Attributes: []schema.Attribute{
		{
			Name: "name", Required: true, Check: resource.CheckName,
			Description: "A Terraform `id`, a self link or URL, or a full resource name such as `//redis.googleapis.com/projects/…`.",
		},
		{
			Name: "service", Check: emptyOr(resource.CheckService),
			Description: "The API, such as `redis` or `redis.googleapis.com`. Required if `name` is a Terraform `id`, because an id does not name its API.",
		},
		{
			Name: "api_version", Check: emptyOr(resource.CheckVersion),
			Description: "Defaults to the URL's version, else to the API's newest stable version that has the collection, else to its beta, else to `v1`.",
		},
		{Name: "query", Kind: schema.StringMap, CheckKey: resource.CheckQueryKey, Description: "Query parameters. A list is read to its last page."},
		{
			Name: "ready_when", Public: hidden, Check: schema.Parses(expr.Object.CompileBool),
			Description: "A CEL expression over `object`, the response, that must be true. It replaces the built-in rules; a missing field means pending.",
		},
		{Name: "failed_when", Public: hidden, Check: schema.Parses(expr.Object.CompileBool), Description: "A CEL expression over `object` that fails the gate when it is true."},
		{
			Name: "outputs", Public: hidden, Kind: schema.StringMap, Check: schema.Parses(expr.Object.Compile),
			Description: "CEL expressions over `object`, by name. The gate waits until each has a value.",
		},
		{Name: "state", Role: schema.Output, Description: "The state that the built-in rule accepted, such as `ACTIVE`. Null with `ready_when`, and for a kind that has no state."},
		{Name: "values", Kind: schema.StringMap, Role: schema.Output, KeysFrom: "outputs", Description: "The value of each of `outputs`; a list or a map is JSON. It is not marked sensitive."},
	},
	PollInterval: resource.ReadInterval,
	WhenSkipped: func(args googleResourceArgs) (googleResourceArgs, bool) {
		var hasOutputs bool
		args.expressionArgs, hasOutputs = args.forOutputsOnly()
		return args, hasOutputs
	},
	Bind: bindGoogleResource,
}

func bindGoogleResource(e *env, args googleResourceArgs) (gate.Subject[googleResourceOut], error) {
	google, err := e.google()
	if err != nil {
		return gate.Subject[googleResourceOut]{}, err
	}
	probe := resource.Probe{Client: google, Query: url.Values{}}
	for key, value := range args.Query {
		probe.Query.Set(key, value)
	}
	probe.Target, err = resource.Locate(resource.Address{Name: args.Name, Service: args.Service, Version: args.APIVersion}, google)
	if argumentErr, ok := errors.AsType[*resource.ArgumentError](err); ok {
		return gate.Subject[googleResourceOut]{}, schema.On(argumentErr.Argument, argumentErr.Err)
	}
	if probe.Rule, err = args.compile(expr.Object); err != nil {
		return gate.Subject[googleResourceOut]{}, err
	}
	if err := errors.Join(schema.On("ready_when", probe.CheckRule()), schema.On("query", probe.CheckFields())); err != nil {
		return gate.Subject[googleResourceOut]{}, err
	}
	return gate.Subject[googleResourceOut]{
		ID: probe.Target.String(), What: probe.Target.What(),
		Probe: withOutputs(probe.Check, googleResourceOutputs), CheckTimeout: probe.CheckTimeout(),
	}, nil
}

func googleResourceOutputs(found resource.Result) googleResourceOut {
	if found.Values == nil {
		found.Values = map[string]string{}
	}
	return googleResourceOut{State: nullIfEmpty(found.State), Values: found.Values}
}
