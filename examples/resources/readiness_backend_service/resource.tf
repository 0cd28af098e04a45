variable "group" {
  type        = string
  description = "The self link of an instance group."
}

resource "google_compute_health_check" "web" {
  name = "web"

  http_health_check {
    port = 8080
  }
}

resource "google_compute_backend_service" "web" {
  name          = "web"
  health_checks = [google_compute_health_check.web.id]

  backend {
    group = var.group
  }
}

resource "google_compute_url_map" "web" {
  name            = "web"
  default_service = google_compute_backend_service.web.id
}

resource "google_compute_target_http_proxy" "web" {
  name    = "web"
  url_map = google_compute_url_map.web.id
}

resource "google_compute_global_forwarding_rule" "web" {
  name       = "web"
  port_range = "80"
  target     = google_compute_target_http_proxy.web.id
}

resource "google_compute_firewall" "health_checks" {
  name          = "web-health-checks"
  network       = "default"
  source_ranges = ["35.191.0.0/16", "130.211.0.0/22"]

  allow {
    protocol = "tcp"
    ports    = ["8080"]
  }
}

resource "readiness_backend_service" "web" {
  backend_service = google_compute_backend_service.web.id
  min_healthy     = 2

  # Naming the group makes the gate wait again when the group changes.
  groups = [var.group]

  # Nothing is healthy until a forwarding rule leads to the service and the checks get through.
  depends_on = [google_compute_global_forwarding_rule.web, google_compute_firewall.health_checks]
}
