action "readiness_kube_admission" "policy_enforced" {
  config {
    kubernetes {
      gke {
        cluster  = "prod"
        location = "europe-west1"
      }
    }

    denied_by = "no-load-balancers" # A ValidatingAdmissionPolicy.
    yaml = yamlencode({
      apiVersion = "v1"
      kind       = "Service"
      metadata   = { generateName = "probe-" }
      spec       = { type = "LoadBalancer", ports = [{ port = 80 }] }
    })
  }
}

# The tenant is let in only once the policy refuses what it should.
resource "kubernetes_namespace_v1" "tenant" {
  metadata {
    name = "tenant"
  }

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_kube_admission.policy_enforced]
    }
  }
}
