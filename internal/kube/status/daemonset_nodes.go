package status

import (
	"slices"
	"strconv"
	"strings"

	"terraform-provider-readiness/internal/wait"
)

// daemonSetWithNodes tells a DaemonSet that no node is meant to run from one whose nodes are still starting.
// Both want no Pod.
func daemonSetWithNodes(o object, own wait.Verdict, others *related) wait.Verdict {
	if own.State != wait.Ready || o.status.count("desiredNumberScheduled") > 0 {
		return own
	}
	pod := o.spec.child("template", "spec")
	return others.judge(Reference{Kind: "Node"}, own, func(nodes []object) wait.Verdict {
		for _, node := range nodes {
			if !selectsNode(pod, node) {
				continue
			}
			name := wait.OneLine(node.text("metadata", "name"))
			taints := untoleratedTaints(pod, node)
			if len(taints) == 0 {
				return wait.Pendingf("its controller has not counted node %s yet", name)
			}
			if !slices.ContainsFunc(taints, isLastingTaint) {
				return wait.Pendingf("it has no Pod yet, because node %s still has the taint %s", name, wait.OneLine(taints[0])).
					Hintf("Find out why the node is not ready. Its network plugin may be missing.")
			}
		}
		return own.Warnf("%s runs no Pod, because no node matches its selectors and tolerations.", o.reference())
	})
}

// isLastingTaint is false for the taints that Kubernetes, a cloud or a node agent removes once a node works.
func isLastingTaint(key string) bool {
	prefix, name, _ := strings.Cut(key, "/")
	switch {
	case prefix == "node.kubernetes.io":
		return name != "not-ready" && name != "unreachable" && name != "network-unavailable"
	case strings.HasPrefix(prefix, "startup-taint."), strings.HasPrefix(prefix, "ignore-taint."), prefix == "readiness.k8s.io":
		return false
	default:
		return !strings.HasSuffix(name, "not-ready") && name != "uninitialized" && name != "unregistered"
	}
}

// untoleratedTaints returns the keys of the taints that keep a DaemonSet's Pod from a node.
func untoleratedTaints(pod fields, node object) []string {
	var keys []string
	for taint := range node.spec.each("taints") {
		if taint.text("effect") != "PreferNoSchedule" && !daemonTolerates(pod, taint) {
			keys = append(keys, taint.text("key"))
		}
	}
	return keys
}

// daemonTolerates includes the tolerations that the controller adds to every DaemonSet's Pods.
func daemonTolerates(pod, taint fields) bool {
	key := taint.text("key")
	effect := taint.text("effect")
	if name, ok := strings.CutPrefix(key, "node.kubernetes.io/"); ok {
		switch {
		case name == "unschedulable", strings.HasSuffix(name, "-pressure"),
			name == "network-unavailable" && pod.flag("hostNetwork"),
			effect == "NoExecute" && (name == "not-ready" || name == "unreachable"):
			return true
		}
	}
	for toleration := range pod.each("tolerations") {
		keyMatches := toleration.text("key") == "" || toleration.text("key") == key
		effectMatches := toleration.text("effect") == "" || toleration.text("effect") == effect
		valueMatches := toleration.text("operator") == "Exists" || toleration.text("value") == taint.text("value")
		if keyMatches && effectMatches && valueMatches {
			return true
		}
	}
	return false
}

// selectsNode applies a Pod's nodeName, nodeSelector and required node affinity.
func selectsNode(pod fields, node object) bool {
	name := node.text("metadata", "name")
	labels := node.child("metadata", "labels")
	if pinned := pod.text("nodeName"); pinned != "" && pinned != name {
		return false
	}
	for key, value := range pod.child("nodeSelector") {
		if !labels.has(key) || labels.text(key) != scalarText(value) {
			return false
		}
	}
	required := pod.child("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
	for term := range required.each("nodeSelectorTerms") {
		expressions := slices.Collect(term.each("matchExpressions"))
		byField := slices.Collect(term.each("matchFields"))
		if len(expressions)+len(byField) > 0 && meetsAll(labels, expressions) && meetsAll(fields{"metadata.name": name}, byField) {
			return true
		}
	}
	return required == nil
}

func meetsAll(labels fields, requirements []fields) bool {
	return !slices.ContainsFunc(requirements, func(requirement fields) bool { return !meets(labels, requirement) })
}

func meets(labels, requirement fields) bool {
	key := requirement.text("key")
	values := requirement.list("values")
	listed := labels.has(key) && slices.ContainsFunc(values, func(value any) bool { return scalarText(value) == labels.text(key) })
	switch operator := requirement.text("operator"); operator {
	case "In":
		return listed
	case "NotIn":
		return !listed
	case "Exists":
		return labels.has(key)
	case "DoesNotExist":
		return !labels.has(key)
	default:
		have, isNumber := labels.number(key)
		if !isNumber || len(values) != 1 {
			return false
		}
		limit, err := strconv.ParseInt(scalarText(values[0]), 10, 64)
		return err == nil && (operator == "Gt" && have > limit || operator == "Lt" && have < limit)
	}
}
