// Package command is tfready, the provider's program as it is run from a shell.
package command
