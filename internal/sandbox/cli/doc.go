// Package cli runs the real Terraform and OpenTofu on the built provider, cut off from the user's
// settings and from everything but loopback.
//
//	func TestPortOpensLate(t *testing.T) {
//		cli.Each(t, func(t *testing.T, c cli.CLI) {
//			w := c.Workspace(t)
//			w.Config(`resource "readiness_tcp" "db" { ... }`)
//
//			apply := w.StartApply()
//			apply.AwaitProgress("connection refused")
//			listen()
//			apply.Wait().WantSuccess()
//
//			w.WantAttribute("readiness_tcp.db", "ready", "true")
//			w.Plan().WantNoChanges()
//		})
//	}
//
// Apply, Plan and Destroy fail the test unless they succeed; their Try and Start forms leave that
// to the Want methods of the Result. No init and no required_providers block is needed, also for
// the google, kubernetes, helm, kubectl, http and time providers.
//
// [Each] runs a test on Terraform, or on what SANDBOX_CLI names. A test of something in which the
// CLIs can differ uses [Both]. Tests mostly wait, so give go test a -parallel well above the number
// of cores. Programs that are not tests use a [Shell].
package cli
