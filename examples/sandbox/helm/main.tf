# For `make sandbox` on Linux, which says how to run it. After the first apply, try:
#
#   terraform apply -var=image=shop:slow        # waits 10 seconds for the rollout
#   terraform apply -var=image=shop:not-found   # says why the new Pod does not start
#
# The second one waits until the gate's timeout. Ctrl-C is safe.

terraform {
  required_providers {
    helm      = { source = "hashicorp/helm" }
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

variable "image" {
  type    = string
  default = "shop:1.0"
}

resource "helm_release" "shop" {
  name   = "shop"
  chart  = "${path.module}/chart"
  values = [yamlencode({ image = var.image })]
  wait   = false
}

resource "readiness_helm_release" "shop" {
  name      = helm_release.shop.name
  namespace = helm_release.shop.namespace
  revision  = helm_release.shop.metadata.revision

  timeouts {
    create = "2m"
  }
}

output "revision" {
  value = readiness_helm_release.shop.deployed_revision
}
