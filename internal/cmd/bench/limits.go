package main

import "math"

// none is the goal of a figure that has only a limit.
var none = math.Inf(1)

// bound is what a figure should stay at or below. Above its limit it has become worse, and the
// benchmark fails. Above its goal it is only reported. A limit is the figure in the performance
// guide with room for noise, so lower it when the figure improves.
type bound struct {
	goal, limit float64
	unit, what  string
}

var bounds = map[string]bound{
	"stack-failed":      {goal: 0, limit: 0, what: "Applies that fail on a slowly starting cluster"},
	"stack-time":        {goal: 1, limit: 0.75, unit: "×", what: "Their total time, against a sleep"},
	"idle":              {goal: 6, limit: 4, what: "Requests in a minute with no change"},
	"faults":            {goal: 0, limit: 0, what: "Kubernetes faults not survived"},
	"latency":           {goal: 10, limit: 10, unit: " ms", what: "How much later than alekc/kubectl a wait ends"},
	"latency-polling":   {goal: 0.1, limit: 0.05, unit: "×", what: "That delay, against `kubernetes_manifest`"},
	"outage":            {goal: 1, limit: 1, unit: " s", what: "The longest delay after an outage"},
	"settled":           {goal: 1, limit: 0.25, unit: " s", what: "What `gke_cluster` adds on a settled cluster"},
	"selector-time":     {goal: 12, limit: 12, unit: "×", what: "A selector over 5,000 objects, against 500"},
	"selector-memory":   {goal: 300, limit: 120, unit: " MB", what: "Its peak memory"},
	"selector-requests": {goal: none, limit: 40, what: "Its requests"},
	"deployments":       {goal: 5, limit: 5, unit: "×", what: "Processor time for 2,000 Deployments, against 500"},
	"refresh":           {goal: 1, limit: 1.25, unit: "×", what: "A plan of 200 gates, against 200 ConfigMaps"},
	"relay-fixed":       {goal: none, limit: 0.5, unit: " s", what: "The relay's fixed cost in an apply"},
	"relay-request":     {goal: 1.05, limit: 1.25, unit: "×", what: "Requests through the relay, against direct"},
	"command":           {goal: 1, limit: 0.4, unit: "×", what: "`tfready wait`, against `kubectl wait`"},
	"start":             {goal: 1, limit: 0.5, unit: "×", what: "The provider's start, against hashicorp/kubernetes"},
	"size":              {goal: 50, limit: 50, unit: " MB", what: "The binary"},
	"scan-time":         {goal: 2, limit: 1.6, unit: " s", what: "`tfready scan` of 2,000 files"},
	"scan-growth":       {goal: 12, limit: 12, unit: "×", what: "Its time for ten times the files"},
	"scan-memory":       {goal: 12, limit: 12, unit: "×", what: "Its peak memory for ten times the files"},
	"fix":               {goal: 2, limit: 2, unit: "×", what: "`tfready fix`, against `tfready scan`"},
}
