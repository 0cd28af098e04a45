resource "kubernetes_service_v1" "web" {
  metadata {
    name      = var.name
    namespace = var.namespace
    annotations = {
      "cloud.google.com/neg" = jsonencode({ exposed_ports = { "80" = {} } })
    }
  }

  spec {
    selector = { app = var.name }

    port {
      port        = 80
      target_port = 8080
    }
  }

  lifecycle {
    ignore_changes = [metadata[0].annotations["cloud.google.com/neg-status"]]
  }
}

# GKE makes the NEGs some time after the Service, one zone at a time.
resource "readiness_gke_neg" "web" {
  namespace = var.namespace
  service   = kubernetes_service_v1.web.metadata[0].name
  port      = 80
  triggers  = kubernetes_service_v1.web.metadata[0].uid

  kubernetes {
    gke {
      cluster  = var.cluster
      location = var.location
    }
  }
}

resource "google_compute_firewall" "load_balancer" {
  name          = "${var.name}-from-load-balancer"
  network       = var.network
  source_ranges = ["35.191.0.0/16", "130.211.0.0/22"]

  allow {
    protocol = "tcp"
    ports    = ["8080"]
  }
}

resource "google_compute_health_check" "web" {
  name = var.name

  http_health_check {
    port_specification = "USE_SERVING_PORT"
  }
}

resource "google_compute_backend_service" "web" {
  name                  = var.name
  load_balancing_scheme = "EXTERNAL_MANAGED"
  health_checks         = [google_compute_health_check.web.id]

  dynamic "backend" {
    for_each = readiness_gke_neg.web.self_links

    content {
      group                 = backend.value
      balancing_mode        = "RATE"
      max_rate_per_endpoint = 100
    }
  }
}

resource "google_compute_url_map" "web" {
  name            = var.name
  default_service = google_compute_backend_service.web.id
}

resource "google_compute_target_http_proxy" "web" {
  name    = var.name
  url_map = google_compute_url_map.web.id
}

resource "google_compute_global_forwarding_rule" "web" {
  name                  = var.name
  load_balancing_scheme = "EXTERNAL_MANAGED"
  port_range            = "80"
  target                = google_compute_target_http_proxy.web.id
}

# Google checks health only once a forwarding rule leads to the service.
resource "readiness_backend_service" "web" {
  backend_service = google_compute_backend_service.web.id
  triggers        = readiness_gke_neg.web.self_links

  depends_on = [google_compute_global_forwarding_rule.web, google_compute_firewall.load_balancer]
}

output "address" {
  value      = google_compute_global_forwarding_rule.web.ip_address
  depends_on = [readiness_backend_service.web]
}
