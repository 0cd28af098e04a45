resource "google_container_cluster" "main" {
  name                = var.name
  location            = var.location
  description         = var.description
  initial_node_count  = 1
  deletion_protection = false
}

resource "readiness_gke_cluster" "main" {
  cluster = google_container_cluster.main.id
}
