action "readiness_kube_endpoint" "main" {
  config {
    kubernetes {
      gke {
        cluster  = "main"
        location = "us-central1"
      }
    }
  }
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_kube_endpoint.main]
    }
  }
}
