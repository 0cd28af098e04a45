resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1"
  initial_node_count       = 1
  remove_default_node_pool = true
}

resource "google_container_node_pool" "web" {
  name       = "web"
  cluster    = google_container_cluster.main.id
  node_count = 1
}

resource "readiness_gke_cluster" "main" {
  cluster         = google_container_cluster.main.id
  node_pools      = [google_container_node_pool.web.id]
  min_ready_nodes = 1

  # Waits again when the control plane is upgraded.
  triggers = [google_container_cluster.main.min_master_version]
}

resource "kubernetes_namespace_v1" "app" {
  metadata {
    name = "app"
  }

  depends_on = [readiness_gke_cluster.main]
}
