package scan

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-readiness/internal/scan/shell"
)

func waitScripts(r root) (found []advice) {
	for _, n := range r.Nodes {
		var all []advice
		for _, s := range n.Scripts {
			if waits := waitsIn(s); len(waits) > 0 {
				all = append(all, script{s, n}.advise(waits))
			}
		}
		if len(all) > 0 {
			found = append(found, all[max(0, slices.IndexFunc(all, func(a advice) bool { return len(a.gates) > 0 }))])
		}
	}
	return found
}

// advise returns the gates that replace the waiting in a script, and says what to do with the rest of the script.
func (s script) advise(waits []scriptWait) advice {
	n := s.at
	polls := slices.DeleteFunc(slices.Clone(waits), func(w scriptWait) bool { return w.loop == nil && isSleep(w.first) })
	if len(polls) == 0 && onlyWaits(n) && !slices.ContainsFunc(s.Commands, isReader) {
		return s.adviseOnSleep()
	}
	a := advice{at: n, resources: usersOf(n)}
	var complete bool
	if a.gates, complete = s.gates(polls); len(a.gates) == 0 {
		a.stays, a.message = CannotTell, "Cannot tell whether a gate can replace the wait in this script: no rule knows what it checks."
		return a
	}
	for _, g := range a.gates {
		if reason := onlyIf(g.kind == "google_access", reasonToKeepForAPIs(n, g.services)); reason != "" {
			return advice{at: n, resources: a.resources, stays: Keep, message: "Keep this script: " + reason + "."}
		}
	}
	a.message = "A script that waits needs its tools and credentials on every runner, and often passes when it gives up. "
	if s.Remote {
		a.needsReview("a gate connects from where Terraform runs, so that needs a route to the cluster")
	}
	if !complete {
		a.refuse("the script also waits for something that no gate is known for")
	}
	if s.Varies {
		a.refuse("a condition or a loop in HCL decides what the script runs")
	}
	if !onlyWaits(n) {
		s.keepOtherCommands(&a, polls[0].first)
		return a
	}
	a.message += "Put this in its place, and point what depends on the script at it."
	a.replaceWait()
	if len(polls) < len(waits) {
		a.needsReview("the script also sleeps for a fixed time")
	}
	if slices.ContainsFunc(polls, func(w scriptWait) bool { return w.first.Conditional }) {
		a.refuse("the script waits only in some cases")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		if changesConnections().MatchString(name) {
			a.refuse("the script sets " + name + ", which the gate would not get")
		}
	}
	if s.mayGiveUp(polls) {
		a.needsReview("a gate fails the apply where the script may give up and pass")
	}
	if slices.ContainsFunc(s.Commands, func(c *shell.Command) bool { return writesKubeconfig().MatchString(commandLine(c)) }) {
		a.needsReview("the script also changes the kubeconfig, which other scripts may rely on")
	}
	if n.Kind == "module" {
		a.needsReview("the plan destroys all that " + n.Address + " holds")
	}
	return a
}

var (
	writesKubeconfig = pattern(` (get-credentials|update-kubeconfig|use-context)\b`)
	// changesConnections matches the variables by which curl, kubectl or a cloud's program connects in another way.
	changesConnections = pattern(`^((?i:(https?|all|no)_proxy)|HOME|(CURL|SSL|CLOUDSDK|KUBERNETES)_\w+|GOOGLE_APPLICATION_CREDENTIALS|AWS_(PROFILE|\w*ACCESS_KEY\w*))$`)
)

// keepOtherCommands completes the advice on a block that does more than wait. start is where its first wait is.
func (s script) keepOtherCommands(a *advice, start *shell.Command) {
	a.refuse("the block does more than wait, and fix does not edit scripts")
	work := slices.IndexFunc(s.Commands, changesSomething)
	switch {
	case s.OnDestroy:
		a.message += "Keep its other commands, take the wait out, and make this block depend on the gate, which waits on destroy."
	case work < 0 || slices.ContainsFunc(s.Commands[:slices.Index(s.Commands, start)], isRealWork):
		a.message += "Keep its other commands, take the wait out, and point what depends on this block at the gate."
		for _, g := range a.gates {
			g.dependOn(s.at).repeatLike(s.at)
			g.triggers = g.rolloutOf(s.at)
		}
		return
	default:
		a.message += "Keep its other commands, take the wait out, and make this block depend on the gate."
	}
	for _, g := range a.gates {
		g.repeatLike(s.at)
		g.keepDependencies(s.at)
	}
}

// isRealWork is false for the commands with which a script only sets itself up.
func isRealWork(c *shell.Command) bool {
	return changesSomething(c) && !slices.Contains([]string{"mktemp", "trap", "mkdir", "chmod", "echo", "printf", "rm"}, c.Name)
}

// mayGiveUp reports whether a script can succeed although a wait has not.
func (s script) mayGiveUp(polls []scriptWait) bool {
	if s.Provisioner.Get("on_failure").Keyword() == "continue" {
		return true
	}
	fails := slices.ContainsFunc(s.Commands, func(c *shell.Command) bool { return c.Name == "exit" && len(c.Args) > 0 && c.Args[0] != "0" })
	stops := slices.ContainsFunc(s.Commands, stopsOnError)
	return slices.ContainsFunc(polls, func(w scriptWait) bool {
		if w.loop == nil {
			return w.first.Tested && !fails || !stops && w.first != s.Commands[len(s.Commands)-1]
		}
		counts := !w.loop.Open || slices.ContainsFunc(w.loop.Commands, func(c *shell.Command) bool {
			return c.Name == "test" && slices.ContainsFunc(c.Args, func(arg string) bool { return slices.Contains([]string{"-lt", "-le", "-gt", "-ge"}, arg) })
		})
		// A test of something other than a command's output, such as a file, is another way out of the loop.
		hasOtherEnd := slices.ContainsFunc(w.loop.Commands, func(c *shell.Command) bool {
			return c.Name == "test" && c.Goal != 0 && len(c.Args) > 0 && slices.Contains([]string{"-f", "-e", "-d", "-s"}, c.Args[0])
		})
		return counts && !fails || hasOtherEnd
	})
}

// adviseOnSleep handles a script that does nothing but sleep.
func (s script) adviseOnSleep() advice {
	a := adviseOnSleep(s.at, s.OnDestroy)
	if s.Varies && len(a.gates) > 0 {
		a.needsReview("the gate also waits where the script would not sleep")
	}
	a.slept = s.sleepTime(s.Commands)
	for _, g := range a.gates {
		g.timeout = a.slept
	}
	if len(a.gates) > 0 {
		a.saved = a.slept
	}
	return a
}

func isReader(c *shell.Command) bool {
	return slices.Contains(strings.Fields("kubectl oc curl wget nc dig nslookup host gcloud gsutil bq aws az pg_isready"), c.Name)
}

// maxGates bounds the suggestion for one script.
const maxGates = 50

// gates returns the gates for some waits. complete is false if a wait checks something that none of them does.
func (s script) gates(waits []scriptWait) (gates []*gate, complete bool) {
	// Of several waits in the branches of a script that does nothing else, one may be enough.
	if len(waits) > 1 && onlyWaits(s.at) && slices.ContainsFunc(waits, func(w scriptWait) bool { return w.first.Conditional }) {
		return nil, false
	}
	complete = true
	for _, w := range waits {
		commands := []*shell.Command{w.first}
		if w.loop != nil {
			commands = w.loop.Commands
		}
		if hasAlternatives(commands) {
			complete = false
			continue
		}
		decided := false
		for _, c := range commands {
			e, decides := expectationOf(c)
			if w.loop == nil {
				e, decides = expectation{goal: shell.Success}, true
			}
			if !decides || !isReader(c) && (w.loop == nil || !changesSomething(c)) {
				continue
			}
			found := s.gatesFor(c, e)
			// A read inside a branch of the loop also depends on that branch's condition.
			decided, complete = true, complete && len(found) > 0 && c.Conditional == w.first.Conditional
			for _, g := range found {
				g.timeout = s.timeLimit(w)
				if !slices.ContainsFunc(gates, func(other *gate) bool { return other.kind == g.kind && slices.Equal(other.lines, g.lines) }) {
					gates = append(gates, g)
				}
			}
		}
		complete = complete && decided && len(gates) <= maxGates
	}
	return gates[:min(len(gates), maxGates)], complete
}

// hasAlternatives reports whether a loop ends on either of two reads. Gates would need both.
func hasAlternatives(commands []*shell.Command) bool {
	var conditions []int
	for _, c := range commands {
		if e, decides := expectationOf(c); decides && isReader(c) {
			conditions = append(conditions, e.conditionID)
		}
	}
	return len(slices.Compact(conditions)) > 1
}

// gatesFor returns the gates that check what a command and its loop do, or nil.
func (s script) gatesFor(c *shell.Command, e expectation) []*gate {
	if changesSomething(c) && !c.WritesFile {
		return nil
	}
	if c.Name == "kubectl" || c.Name == "oc" {
		return s.kubectlGates(c, e)
	}
	// Only Kubernetes has a gate for destroy, and a remote machine sees another network.
	if s.OnDestroy || s.Remote {
		return nil
	}
	var g *gate
	switch c.Name {
	case "curl", "wget":
		g = s.httpGate(c, e)
	case "nc", "pg_isready":
		g = s.tcpGate(c, e)
	case "dig", "nslookup", "host":
		g = s.dnsGate(c, e)
	case "gcloud", "gsutil":
		g = s.gcloudGate(c, e)
	}
	if g == nil {
		return nil
	}
	return []*gate{g}
}
