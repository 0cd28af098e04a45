# For `make sandbox`, which says how to run it. The first five gates pass by themselves.
# The last waits until you run, in another terminal with the same variables:
#
#   kubectl create configmap go --from-literal=greeting=hello

terraform {
  required_providers {
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

resource "readiness_network_peering" "main" {
  network = "main"
}

resource "readiness_sql_instance" "main" {
  instance   = "main"
  depends_on = [readiness_network_peering.main]
}

resource "readiness_gke_cluster" "main" {
  cluster         = "main"
  location        = "us-central1-a"
  min_ready_nodes = 1
  stable_for      = "2s"
}

resource "readiness_gke_fleet" "main" {
  membership = "main"
  features   = ["servicemesh"]
}

resource "readiness_google_resource" "cache" {
  service = "redis"
  name    = "projects/demo-project/locations/us-central1/instances/main"
  outputs = { host = "object.host" }
}

resource "readiness_kube_object" "go" {
  api_version = "v1"
  kind        = "ConfigMap"
  namespace   = "default"
  name        = "go"
  outputs     = { greeting = "object.data.greeting" }

  depends_on = [readiness_gke_cluster.main]
}

output "database" {
  value = readiness_sql_instance.main.connection_name
}

output "cache" {
  value = readiness_google_resource.cache.values["host"]
}

output "greeting" {
  value = readiness_kube_object.go.values["greeting"]
}
