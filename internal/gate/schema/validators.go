package schema

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// OneOf returns a Check that accepts only the given words.
func OneOf(words ...string) func(string) error {
	return func(value string) error {
		if slices.Contains(words, value) {
			return nil
		}
		return fmt.Errorf(`%q is not one of "%s"`, value, strings.Join(words, `", "`))
	}
}

// Parses returns a Check that accepts whatever parse does.
func Parses[T any](parse func(string) (T, error)) func(string) error {
	return func(value string) error {
		_, err := parse(value)
		return err
	}
}

// DurationAtLeast returns a Check for a duration such as "90s" or "1h30m".
func DurationAtLeast(minimum time.Duration) func(string) error {
	return func(value string) error {
		d, err := time.ParseDuration(value)
		switch {
		case err != nil:
			return fmt.Errorf(`%q is not a duration: write a number with a unit, such as "30s", "5m" or "1h30m"`, value)
		case d < minimum:
			return fmt.Errorf("%q is too short: the minimum is %s", value, minimum)
		default:
			return nil
		}
	}
}

// DurationOr reads a duration that has passed DurationAtLeast, or returns fallback for "".
func DurationOr(value string, fallback time.Duration) time.Duration {
	if d, err := time.ParseDuration(value); err == nil {
		return d
	}
	return fallback
}

// AtLeast returns a CheckInt with a lower bound.
func AtLeast(minimum int64) func(int64) error {
	return func(value int64) error {
		if value < minimum {
			return fmt.Errorf("%d is too small: the minimum is %d", value, minimum)
		}
		return nil
	}
}

// Between returns a CheckInt for a range that includes both ends.
func Between(minimum, maximum int64) func(int64) error {
	return func(value int64) error {
		if value < minimum || value > maximum {
			return fmt.Errorf("%d is not between %d and %d", value, minimum, maximum)
		}
		return nil
	}
}

// Or returns what value points to, or fallback for an argument that was left out.
func Or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}
