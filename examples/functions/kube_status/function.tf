terraform {
  required_providers {
    readiness = {
      source  = "terraform.local/readiness/readiness"
      version = "0.3.0"
    }
  }
}

# A value, such as the `object` of a kubernetes_resource data source.
output "certificate" {
  value = provider::readiness::kube_status({
    apiVersion = "cert-manager.io/v1"
    kind       = "Certificate"
    metadata   = { name = "web", generation = 2 }
    status = {
      conditions = [{ type = "Ready", status = "True", observedGeneration = 1 }]
    }
  })
  # state  = "pending"
  # reason = "condition Ready describes generation 1, the object is at 2"
}

# Or text, such as what `kubectl get -o yaml` prints.
output "job" {
  value = provider::readiness::kube_status(<<-YAML
    apiVersion: batch/v1
    kind: Job
    status:
      conditions:
        - { type: Failed, status: "True", reason: BackoffLimitExceeded }
  YAML
  ).state # "failed"
}
