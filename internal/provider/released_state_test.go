//go:build acceptance

package provider

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-readiness/internal/sandbox/cli"
	"terraform-provider-readiness/internal/sandbox/controlplane"
	"terraform-provider-readiness/internal/sandbox/googlesim"
	"terraform-provider-readiness/internal/sandbox/nameserver"
)

var releasedFiles = []string{"main.tf", "terraform.tfvars", "terraform.tfstate"}

const releasedObjects = `
apiVersion: v1
kind: Namespace
metadata: {name: released}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: notes, namespace: released}
data: {colour: green}
---
apiVersion: v1
kind: Service
metadata:
  name: front
  namespace: released
  annotations:
    cloud.google.com/neg: '{"exposed_ports":{"80":{}}}'
    cloud.google.com/neg-status: '{"network_endpoint_groups":{"80":"web"},"zones":["us-central1-a"]}'
spec: {clusterIP: None, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sh.helm.release.v1.shop.v1
  namespace: released
  labels: {owner: helm, name: shop, version: "1"}
data: {release: %s}`

const releasedHelmRecord = `{"name": "shop", "version": 1, "info": {"status": "deployed"}, "chart": {"metadata": {"version": "0.3.0", "appVersion": "1.0"}}}`

// releasedWorld returns a workspace in whose Google and Kubernetes every_resource.tf passes.
func releasedWorld(t *testing.T, c cli.CLI) *cli.Workspace {
	t.Helper()
	cluster := controlplane.Shared(t)
	w, sim := workspaceAtGoogle(t, c)
	cluster.Apply(fmt.Sprintf(releasedObjects, base64.StdEncoding.EncodeToString([]byte(releasedHelmRecord))))
	cluster.AddToken(googlesim.DefaultToken, googlesim.DefaultAccount, controlplane.AdminGroup)
	network, neg := googlesim.Network{Name: "main", Peerings: []googlesim.Peering{{}}}, googlesim.NEG{Name: "web", Size: 1}
	member := googlesim.Membership{Name: "main"}
	sim.Put(
		member, googlesim.Feature{Name: "servicemesh", MembershipStates: map[string]string{member.ID(): googlesim.MeshState("ACTIVE")}},
		googlesim.Document{Service: "redis", Path: "v1/projects/demo-project/locations/us-central1/instances/cache", Body: `{"state": "READY", "port": 6379}`},
		googlesim.Cluster{Name: "main", Endpoint: cluster.Address, CA: cluster.CAPEM},
		googlesim.NodePool{Cluster: "main", Name: "web"},
		network, googlesim.Connection{Network: network.ID(), Ranges: []string{"services"}},
		googlesim.SQLInstance{Name: "db", PrivateIP: "127.0.0.5"},
		neg, googlesim.BackendService{Name: "web", Backends: []googlesim.Backend{{Group: neg.ID(), Healthy: 1}}},
	)
	return w
}

func copyInto(t *testing.T, w *cli.Workspace, from, name string) {
	t.Helper()
	content, err := os.ReadFile(from)
	if err != nil {
		t.Fatal(err)
	}
	w.Write(name, string(content))
}

func TestEveryResourceCanBeRecordedForARelease(t *testing.T) {
	t.Parallel()
	// OpenTofu's state files are also read by Terraform, whose version numbers are higher.
	w := releasedWorld(t, cli.OpenTofu)
	copyInto(t, w, "testdata/every_resource.tf", "main.tf")
	grpcAddress, _ := serveHealth(t)
	w.Write("terraform.tfvars", fmt.Sprintf("grpc       = %q\nsite       = %q\nnameserver = %q\n", grpcAddress,
		strings.TrimPrefix(newLifecycleSite(t).url, "http://"), nameserver.Start(t, "app.test. 60 IN A 127.0.0.7").Address))
	w.Apply().WantNoWarnings()

	state := w.State()
	for path := range currentOutline(t) {
		if name, ok := strings.CutPrefix(path, "resource/"); ok && !strings.Contains(name, ".") && !state.Has(name+".it") {
			t.Fatalf("every_resource.tf has no %s", name)
		}
	}
	for _, file := range releasedFiles {
		record(t, file, w.Read(file))
	}
}

// sameButForNewNulls compares the JSON of two blocks. A later build may add arguments, which must be null.
func sameButForNewNulls(released, current string) bool {
	var was, is any
	return json.Unmarshal([]byte(released), &was) == nil && json.Unmarshal([]byte(current), &is) == nil && keepsValues(was, is)
}

func keepsValues(was, is any) bool {
	switch was := was.(type) {
	case map[string]any:
		is, ok := is.(map[string]any)
		maps.DeleteFunc(is, func(name string, value any) bool {
			_, released := was[name]
			return !released && value == nil
		})
		return ok && maps.EqualFunc(was, is, keepsValues)
	case []any:
		is, ok := is.([]any)
		return ok && slices.EqualFunc(was, is, keepsValues)
	default:
		return was == is
	}
}

// withoutInstances removes the record of the instance from each gate's private state.
func withoutInstances(t *testing.T, state string) string {
	for _, match := range regexp.MustCompile(`"private": ?("[^"]+")`).FindAllStringSubmatch(state, -1) {
		var (
			encoded []byte
			private map[string][]byte
			record  map[string]json.RawMessage
		)
		if err := errors.Join(json.Unmarshal([]byte(match[1]), &encoded), json.Unmarshal(encoded, &private)); err != nil {
			t.Fatal(err)
		}
		if json.Unmarshal(private["lifecycle"], &record) != nil {
			continue
		}
		delete(record, "instance")
		private["lifecycle"], _ = json.Marshal(record)
		encoded, _ = json.Marshal(private)
		state = strings.Replace(state, match[1], `"`+base64.StdEncoding.EncodeToString(encoded)+`"`, 1)
	}
	return state
}

func TestReleasedStateOpensWholeAndPlansNoChange(t *testing.T) {
	t.Parallel()
	for _, stateFile := range releases(t, "terraform.tfstate") {
		release := filepath.Dir(stateFile)
		t.Run(filepath.Base(release), func(t *testing.T) {
			cli.Both(t, func(t *testing.T, c cli.CLI) {
				w := releasedWorld(t, c)
				for _, file := range releasedFiles {
					copyInto(t, w, filepath.Join(release, file), file)
				}
				released := w.State()

				// From 0.3.0 on, state names the instances that the gates passed on. Those of this test are others, which
				// the gates must notice. The rest of the test is about state whose targets are still there.
				if state := w.Read("terraform.tfstate"); withoutInstances(t, state) != state {
					if got := w.Plan().Changes["readiness_gke_cluster.it"]; got != "update" {
						t.Errorf("another cluster behind the same name plans %q", got)
					}
					w.Write("terraform.tfstate", withoutInstances(t, state))
				}

				// The output has the CLI save the state as this build has read it.
				w.Write("rewrite.tf", `output "rewritten" { value = true }`)
				w.Plan().WantNoChanges()
				// Only a refresh marks an argument that has become sensitive. Without one, the CLI plans an update for that mark.
				plan := w.Plan("-refresh=false")
				for _, planned := range plan.Show().ResourceChanges {
					if change := planned.Change; !reflect.DeepEqual(change.Before, change.After) {
						t.Errorf("without a refresh, %s changes from %v to %v", planned.Address, change.Before, change.After)
					}
				}
				plan.Apply()
				w.WantOutput("rewritten", "true")
				for address, attributes := range released.Resources {
					for name, value := range attributes {
						if got := w.Attribute(address, name); got != value && !sameButForNewNulls(value, got) {
							t.Errorf("%s.%s is %s, want %s", address, name, got, value)
						}
					}
					if _, has := attributes["waited_seconds"]; !has {
						w.WantAttribute(address, "waited_seconds", "null")
					}
				}
				w.Plan().WantNoChanges().WantNoWarnings()
			})
		})
	}
}
