# A Pod that is created while Istio's injector is down is accepted, and never gets its sidecar.
data "readiness_kube_admission" "injector" {
  kubernetes {
    gke {
      cluster  = "prod"
      location = "europe-west1"
    }
  }

  namespace = "shop"
  yaml = yamlencode({
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { generateName = "probe-" }
    spec       = { containers = [{ name = "app", image = "registry.k8s.io/pause:3.10" }] }
  })
  ready_when = "'sidecar.istio.io/status' in object.metadata.annotations"
}
