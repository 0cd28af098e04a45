// Package helm waits for a Helm release: its newest revision must be deployed, and every object of
// that revision's manifest must be ready.
//
// Helm 3 and 4 store each revision as a record in a Secret or a ConfigMap. This package reads those
// records directly. They hold the chart's values and Secrets, so whatever may quote those
// passes through the revision's redactor before it reaches a message.
package helm
