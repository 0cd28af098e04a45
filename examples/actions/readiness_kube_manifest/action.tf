variable "shop_yaml" {
  description = "What a GitOps controller is about to apply."
  type        = string
}

action "readiness_kube_manifest" "shop" {
  config {
    yaml      = var.shop_yaml
    namespace = "shop"
  }
}

# Runs only once the cluster has this very release, rolled out.
resource "terraform_data" "smoke_test" {
  triggers_replace = var.shop_yaml

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_kube_manifest.shop]
    }
  }
}
