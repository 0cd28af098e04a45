package wait

// Instance tells a cluster, a database or a network from another one that has, or had, the same name.
// What could not be read is empty.
type Instance struct {
	// ID changes when the target is re-created.
	ID string `json:"id,omitempty"`
	// Address can also change while the target stays, as with a tunnel.
	Address string `json:"address,omitempty"`
	// Gone says that the API has answered that there is no such instance.
	Gone bool `json:"-"`
}

// Replaces reports whether i shows that the instance on which a gate passed is no longer its target.
// ready is the result of the check that saw i.
func (i Instance) Replaces(passed Instance, ready bool) bool {
	switch {
	case i.Gone:
		return true
	case i.ID != "" && passed.ID != "":
		return i.ID != passed.ID
	default:
		return !ready && i.Address != "" && passed.Address != "" && i.Address != passed.Address
	}
}
