terraform {
  required_providers {
    google     = { source = "hashicorp/google" }
    kubernetes = { source = "hashicorp/kubernetes" }
    helm       = { source = "hashicorp/helm" }
  }
}

variable "namespace" {}
variable "sleep" {}

data "google_compute_zones" "available" {
  region = "us-central1"
}

# A plan that cannot read the zones replaces this.
resource "kubernetes_config_map_v1" "zone" {
  metadata {
    name      = data.google_compute_zones.available.names[0]
    namespace = var.namespace
  }
}

resource "helm_release" "operator" {
  name      = "operator"
  namespace = kubernetes_config_map_v1.zone.metadata[0].namespace
  chart     = "${path.module}/operator"
}

resource "time_sleep" "crds" {
  create_duration = var.sleep
  depends_on      = [helm_release.operator]
}

resource "helm_release" "widgets" {
  name       = "widgets"
  namespace  = var.namespace
  chart      = "${path.module}/widgets"
  depends_on = [time_sleep.crds]
}

resource "time_sleep" "cleanup" {
  destroy_duration = var.sleep
  depends_on       = [helm_release.operator]
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }

  spec {
    port {
      port = 80
    }
  }

  depends_on = [time_sleep.cleanup]
}
