resource "readiness_gke_cluster" "it" {
  cluster    = "main"
  stable_for = "0s"
}

resource "readiness_gke_fleet" "it" {
  membership = "main"
  location   = "global"
  features   = ["servicemesh"]
}

resource "readiness_network_peering" "it" {
  network         = "main"
  reserved_ranges = ["services"]
}

resource "readiness_sql_instance" "it" {
  instance = "db"
}

resource "readiness_backend_service" "it" {
  backend_service = "projects/demo-project/global/backendServices/web"
}

data "readiness_compute_unused" "it" {
  resources = [
    "projects/demo-project/global/networks/main",
    "projects/demo-project/regions/us-central1/subnetworks/nodes",
  ]
  ignore = ["networkEndpointGroups/*"]
}
