resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = "shop"
    annotations = {
      "cloud.google.com/neg" = jsonencode({ exposed_ports = { "80" = {} } })
    }
  }

  spec {
    selector = { app = "web" }

    port {
      port        = 80
      target_port = 8080
    }
  }

  lifecycle {
    ignore_changes = [metadata[0].annotations["cloud.google.com/neg-status"]]
  }
}

resource "readiness_gke_neg" "web" {
  kubernetes {
    gke {
      cluster = "projects/my-project/locations/us-central1/clusters/main"
    }
  }

  namespace = kubernetes_service_v1.web.metadata[0].namespace
  service   = kubernetes_service_v1.web.metadata[0].name
  port      = 80
  triggers  = kubernetes_service_v1.web.metadata[0].uid
}

resource "google_compute_health_check" "web" {
  name = "web"

  http_health_check {
    port_specification = "USE_SERVING_PORT"
  }
}

resource "google_compute_backend_service" "web" {
  name          = "web"
  health_checks = [google_compute_health_check.web.id]

  dynamic "backend" {
    for_each = readiness_gke_neg.web.self_links

    content {
      group                 = backend.value
      balancing_mode        = "RATE"
      max_rate_per_endpoint = 100
    }
  }
}
