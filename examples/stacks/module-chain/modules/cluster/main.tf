data "google_compute_zones" "available" {
  region = var.region
}

resource "google_container_cluster" "main" {
  name                     = var.name
  location                 = var.region
  network                  = var.network
  subnetwork               = var.subnetwork
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false

  depends_on = [var.after]
}

resource "google_container_node_pool" "main" {
  name           = "main"
  cluster        = google_container_cluster.main.id
  node_locations = slice(data.google_compute_zones.available.names, 0, 2)
  node_count     = 1
}

resource "readiness_gke_cluster" "main" {
  cluster    = google_container_cluster.main.id
  node_pools = [google_container_node_pool.main.id]
}

output "ready" {
  value = readiness_gke_cluster.main.id
}

output "id" {
  value = google_container_cluster.main.id
}
