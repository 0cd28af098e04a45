package resourcename

import (
	"slices"
	"strings"
)

// parseShortName parses the forms that omit the kind: names that gcloud prints, and hashicorp/google's import ids.
func parseShortName(text string, wanted []Kind) (Name, bool) {
	parts := strings.Split(text, "/")
	if context, ok := strings.CutPrefix(text, "gke_"); ok {
		parts = strings.Split(context, "_") // the name of a kubeconfig context
	}
	switch {
	case parts[0] == "projects":
		return Name{}, false
	case len(parts) == 2 && slices.Contains(wanted, SQLInstances):
		return ParseLink("projects/" + parts[0] + "/instances/" + parts[1])
	case len(parts) == 3 && slices.Contains(wanted, Clusters):
		return ParseLink("projects/" + parts[0] + "/locations/" + parts[1] + "/clusters/" + parts[2])
	case len(parts) == 4 && slices.Contains(wanted, NodePools):
		return ParseLink("projects/" + parts[0] + "/locations/" + parts[1] + "/clusters/" + parts[2] + "/nodePools/" + parts[3])
	default:
		name, _, ok := parseConnectionName(text)
		return name, ok
	}
}

// parseConnectionName reads Cloud SQL's project:region:name.
func parseConnectionName(text string) (name Name, region string, ok bool) {
	parts := strings.Split(text, ":")
	if len(parts) < 3 {
		return Name{}, "", false
	}
	name = Name{Project: strings.Join(parts[:len(parts)-2], ":"), Kind: SQLInstances, Name: parts[len(parts)-1]}
	return name, parts[len(parts)-2], projectPattern().MatchString(name.Project) && namePattern().MatchString(name.Name)
}

// ConnectionRegion returns the region in a Cloud SQL connection name, or "" for any other text.
func ConnectionRegion(text string) string {
	if _, region, ok := parseConnectionName(text); ok {
		return region
	}
	return ""
}
