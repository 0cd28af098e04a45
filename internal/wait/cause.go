package wait

// Cause is a set of typed reasons for a verdict. Code tests these, and never the text of a message.
type Cause uint

const (
	// Unreachable means that no connection could be made, so there may be no route to the server.
	Unreachable Cause = 1 << iota
	// NotFound means that the API said that the target does not exist.
	NotFound
	// NoRule means that no built-in rule can tell whether the target is ready, so it needs ready_when.
	NoRule
	// NeedsFix means that waiting longer is unlikely to help, as with an image that does not exist.
	// The error then does not suggest a longer timeout.
	NeedsFix
	// AwaitsPods means that the built-in rules call a Pod or a workload pending, so it matters whether its Pods can start.
	AwaitsPods
)

// Because returns v with one more cause.
func (v Verdict) Because(cause Cause) Verdict {
	v.Cause |= cause
	return v
}

// Has reports whether cause is among the causes of v.
func (v Verdict) Has(cause Cause) bool { return v.Cause&cause != 0 }
