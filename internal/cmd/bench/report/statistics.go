package report

import (
	"fmt"
	"slices"
	"time"
)

// Median returns the middle of at least one sample, or the mean of the two in the middle.
func Median[T ~int | ~int64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Busiest returns the most events that fall within any one window of that length.
func Busiest(events []time.Time, window time.Duration) int {
	sorted := slices.SortedFunc(slices.Values(events), time.Time.Compare)
	most, first := 0, 0
	for last, at := range sorted {
		for at.Sub(sorted[first]) >= window {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// Duration writes d with as many digits as a benchmark can repeat.
func Duration(d time.Duration) string {
	switch size := d.Abs(); {
	case size < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	case size < time.Second:
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
}

// Spread writes the median of at least one sample, and the range of several.
func Spread(samples []time.Duration) string {
	if len(samples) == 1 {
		return Duration(samples[0])
	}
	return fmt.Sprintf("%s (%s to %s)", Duration(Median(samples)), Duration(slices.Min(samples)), Duration(slices.Max(samples)))
}

// Megabytes writes a size in millions of bytes.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// Ratio writes a figure as a multiple of base, or nothing where that has no meaning.
func Ratio[T ~int | ~int64](figure, base T) string {
	if figure < 0 || base <= 0 {
		return ""
	}
	ratio := float64(figure) / float64(base)
	if ratio >= 20 {
		return fmt.Sprintf("%.0f×", ratio)
	}
	return fmt.Sprintf("%.2f×", ratio)
}
