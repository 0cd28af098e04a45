package provider

import (
	"time"

	"terraform-provider-readiness/internal/gate"
	"terraform-provider-readiness/internal/gate/schema"
	"terraform-provider-readiness/internal/gcp/cloudsql"
	"terraform-provider-readiness/internal/gcp/resourcename"
)

type sqlInstanceArgs struct {
	Instance          string `tfsdk:"instance"`
	Project           string `tfsdk:"project"`
	WaitForOperations *bool  `tfsdk:"wait_for_operations"`
}

type sqlInstanceOut struct {
	ConnectionName string  `tfsdk:"connection_name"`
	PrivateIP      *string `tfsdk:"private_ip_address"`
	PublicIP       *string `tfsdk:"public_ip_address"`
}

var sqlInstanceGate = definition[sqlInstanceArgs, sqlInstanceOut]{
	Name: "sql_instance",
	Description: "Waits until a Cloud SQL instance is `RUNNABLE`, not stopped, and has no unfinished operation. " +
		"If it is `FAILED`, the error quotes the operation that failed.",
	Attributes: []schema.Attribute{
		{
			Name: "instance", Required: true, Check: checkResourceName(resourcename.SQLInstances),
			Description: "The instance's name, self link or connection name. The `id` of a `google_sql_database_instance` is its bare name, with no project.",
		},
		projectAttribute,
		{Name: "wait_for_operations", Kind: schema.Bool, Description: "Also wait until the instance has no unfinished operation. Default `true`."},
		{Name: "connection_name", Role: schema.Output, Description: "The name that the Cloud SQL connectors take: `project:region:name`."},
		{Name: "private_ip_address", Role: schema.Output, Description: "The private address, or null if it has none."},
		{Name: "public_ip_address", Role: schema.Output, Description: "The public address, or null if it has none."},
	},
	// A gate makes up to seven checks a minute. The first and last checks that find the instance RUNNABLE make a
	// second read. Ten gates therefore make up to 90 reads a minute, and the quota is 180.
	PollInterval:  10 * time.Second,
	WarnOnRefresh: true,
	WhenSkipped:   func(args sqlInstanceArgs) (sqlInstanceArgs, bool) { return args, true },
	Bind:          bindSQLInstance,
}

func bindSQLInstance(e *env, args sqlInstanceArgs) (gate.Subject[sqlInstanceOut], error) {
	google, err := e.google()
	if err != nil {
		return gate.Subject[sqlInstanceOut]{}, err
	}
	name, err := google.Resolve(args.Instance, resourcename.Place{Project: args.Project}, resourcename.SQLInstances)
	if err != nil {
		return gate.Subject[sqlInstanceOut]{}, schema.On("instance", err)
	}
	instance := &cloudsql.Probe{Client: google, Name: name, Region: resourcename.ConnectionRegion(args.Instance), WaitForOperations: schema.Or(args.WaitForOperations, true)}
	return gate.Subject[sqlInstanceOut]{
		ID:       name.String(),
		What:     name.What(),
		Probe:    withOutputs(instance.Check, sqlInstanceOutputs),
		Refresh:  withOutputs(instance.Refresh, sqlInstanceOutputs),
		Explain:  instance.Explain,
		Instance: instance.LastSeen,
	}, nil
}

func sqlInstanceOutputs(found cloudsql.Instance) sqlInstanceOut {
	return sqlInstanceOut{ConnectionName: found.ConnectionName, PrivateIP: nullIfEmpty(found.PrivateIP), PublicIP: nullIfEmpty(found.PublicIP)}
}
