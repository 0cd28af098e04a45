resource "google_container_cluster" "main" {
  name                     = var.name
  location                 = var.region
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "web" {
  # The old and the new pool exist side by side, so each needs a name of its own.
  name_prefix = "web-"
  cluster     = google_container_cluster.main.id
  node_count  = 1

  node_config {
    machine_type = "e2-medium"
    preemptible  = var.preemptible
  }

  lifecycle {
    create_before_destroy = true
  }
}

# Holds the delete of a pool until no backend service uses its groups.
resource "readiness_compute_unused" "web" {
  resources = google_container_node_pool.web.managed_instance_group_urls

  lifecycle {
    create_before_destroy = true
  }
}

resource "google_compute_health_check" "web" {
  name = var.name

  tcp_health_check {
    port = 30080
  }
}

resource "google_compute_region_backend_service" "web" {
  name          = var.name
  region        = var.region
  health_checks = [google_compute_health_check.web.id]

  dynamic "backend" {
    for_each = google_container_node_pool.web.managed_instance_group_urls

    content {
      group          = backend.value
      balancing_mode = "CONNECTION"
    }
  }

  depends_on = [readiness_compute_unused.web]
}
