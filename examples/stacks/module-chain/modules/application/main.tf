# A new cluster is empty, and replace_triggered_by reaches only this module's resources.
resource "terraform_data" "cluster" {
  triggers_replace = var.cluster
}

resource "kubernetes_deployment_v1" "web" {
  wait_for_rollout = false

  metadata {
    name      = "web"
    namespace = var.namespace
  }

  spec {
    selector {
      match_labels = { app = "web" }
    }

    template {
      metadata {
        labels = { app = "web" }
      }

      spec {
        container {
          name  = "web"
          image = "nginx:1.29"
        }
      }
    }
  }

  depends_on = [var.after]

  lifecycle {
    replace_triggered_by = [terraform_data.cluster]
  }
}

resource "readiness_kube_object" "web" {
  api_version = "apps/v1"
  kind        = "Deployment"
  namespace   = var.namespace
  name        = kubernetes_deployment_v1.web.metadata[0].name
  triggers    = kubernetes_deployment_v1.web.spec[0].template[0].spec[0].container[0].image

  kubernetes {
    gke {
      cluster = var.cluster
    }
  }
}

output "ready" {
  value = readiness_kube_object.web.id
}
