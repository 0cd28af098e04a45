# A destroy runs through this file from the bottom to the top.

resource "google_compute_network" "main" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "${var.name}-nodes"
  region        = var.region
  network       = google_compute_network.main.id
  ip_cidr_range = "10.0.0.0/20"
}

# Keeps the network until all that the cluster put in it has gone.
resource "readiness_compute_unused" "network" {
  resources = [google_compute_network.main.id, google_compute_subnetwork.nodes.id]
}

resource "google_container_cluster" "main" {
  name                = var.name
  location            = var.zone
  network             = google_compute_network.main.id
  subnetwork          = google_compute_subnetwork.nodes.id
  initial_node_count  = 1
  deletion_protection = false

  depends_on = [readiness_compute_unused.network]
}

resource "readiness_gke_cluster" "main" {
  cluster = google_container_cluster.main.id
}

# Keeps the cluster until it has deleted the Service's NEG, which nothing else would.
resource "readiness_compute_unused" "neg" {
  resources = ["projects/${var.project}/zones/${var.zone}/networkEndpointGroups/${var.name}-web"]
  until     = "gone"
  triggers  = google_container_cluster.main.id

  depends_on = [readiness_gke_cluster.main]
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
    annotations = {
      "cloud.google.com/neg" = jsonencode({ exposed_ports = { "80" = { name = "${var.name}-web" } } })
    }
  }

  spec {
    selector = { app = "web" }

    port {
      port = 80
    }
  }

  depends_on = [readiness_compute_unused.neg]

  lifecycle {
    ignore_changes       = [metadata[0].annotations["cloud.google.com/neg-status"]]
    replace_triggered_by = [google_container_cluster.main.id]
  }
}
