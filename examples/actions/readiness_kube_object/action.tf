action "readiness_kube_object" "migration" {
  config {
    api_version = "batch/v1"
    kind        = "Job"
    namespace   = "shop"
    name        = "migrate"
  }
}

# The release is installed only once the Job is complete.
resource "helm_release" "shop" {
  name      = "shop"
  chart     = "./charts/shop"
  namespace = "shop"

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_kube_object.migration]
    }
  }
}
