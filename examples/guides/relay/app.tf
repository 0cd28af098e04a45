resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
  data = { colour = "blue" }

  depends_on = [readiness_gke_cluster.main]
  lifecycle {
    replace_triggered_by = [google_container_cluster.main.id]
  }
}

# The chart brings the Widget CRD.
resource "helm_release" "operator" {
  name  = "operator"
  chart = "${path.module}/chart"

  depends_on = [readiness_gke_cluster.main]
  lifecycle {
    replace_triggered_by = [google_container_cluster.main.id]
  }
}

resource "kubectl_manifest" "widget" {
  yaml_body = yamlencode({
    apiVersion = "example.com/v1"
    kind       = "Widget"
    metadata   = { name = "first", namespace = "default" }
  })

  depends_on = [helm_release.operator]
  lifecycle {
    replace_triggered_by = [google_container_cluster.main.id]
  }
}
