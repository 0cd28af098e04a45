package gate

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"terraform-provider-readiness/internal/gate/schema"
)

// The environment variables that steer every gate of a run.
const (
	skipWaitsVariable        = "READINESS_SKIP_WAITS"
	skipDestroyWaitsVariable = "READINESS_SKIP_DESTROY_WAITS"
	verifyVariable           = "READINESS_VERIFY"
	timeoutVariable          = "READINESS_TIMEOUT"
)

// Variables holds the values of those variables.
type Variables struct {
	// SkipWaits makes every gate return without waiting, and SkipDestroyWaits every destroy gate.
	SkipWaits, SkipDestroyWaits bool
	// Verify makes a refresh check every gate, and fail if one is not ready.
	Verify bool
	// Timeout stands in for Defaults.Timeout.
	Timeout string
}

// ReadVariables reads the variables, and refuses a value that it would otherwise have to ignore.
func ReadVariables(getenv func(string) string) (Variables, error) {
	var errs []error
	isOn := func(name, on, off string) bool {
		text := getenv(name)
		value, err := strconv.ParseBool(text)
		if text != "" && err != nil {
			errs = append(errs, fmt.Errorf("%s is %q: set it to 1 to %s, or to 0 to %s", name, text, on, off))
		}
		return value
	}
	v := Variables{
		SkipWaits:        isOn(skipWaitsVariable, "skip every wait", "wait"),
		SkipDestroyWaits: isOn(skipDestroyWaitsVariable, "skip the waits of destroy gates", "wait"),
		Verify:           isOn(verifyVariable, "check every gate in the refresh", "refresh as usual"),
		Timeout:          getenv(timeoutVariable),
	}
	if err := schema.DurationAtLeast(time.Millisecond)(v.Timeout); v.Timeout != "" && err != nil {
		errs = append(errs, fmt.Errorf("%s: %w", timeoutVariable, err))
	}
	if v.SkipWaits && v.Verify {
		errs = append(errs, fmt.Errorf("%s checks every gate and %s checks none: unset one of them", verifyVariable, skipWaitsVariable))
	}
	return v, errors.Join(errs...)
}
