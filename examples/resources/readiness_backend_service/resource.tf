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

resource "readiness_backend_service" "web" {
  backend_service = google_compute_backend_service.web.id
  min_healthy     = 2

  # Naming the group makes the gate wait again when the group changes.
  groups = [var.group]

  depends_on = [google_compute_url_map.web]
}
