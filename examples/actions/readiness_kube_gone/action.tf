action "readiness_kube_gone" "preview" {
  config {
    api_version = "v1"
    kind        = "Namespace"
    name        = "preview"
  }
}

# The namespace is created only once the last one with its name has finished terminating.
resource "kubernetes_namespace_v1" "preview" {
  metadata {
    name = "preview"
  }

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_kube_gone.preview]
    }
  }
}
