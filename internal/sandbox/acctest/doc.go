// Package acctest runs a terraform-plugin-testing case on the selected CLI, with the provider in the
// test's own process:
//
//	acctest.Each(t, factories, func(t *testing.T, c cli.CLI) resource.TestCase {
//		return resource.TestCase{Steps: []resource.TestStep{{Config: config}}}
//	})
//
// The library is configured through the process's environment, so such a test cannot be parallel.
// Use it for a gate's basic create, re-plan and replace test, and package cli for signals, timing,
// saved plans and the relay.
package acctest
