resource "helm_release" "cert_manager" {
  name             = "cert-manager"
  repository       = "https://charts.jetstack.io"
  chart            = "cert-manager"
  namespace        = "cert-manager"
  create_namespace = true
  set              = [{ name = "crds.enabled", value = "true" }]
}

# Issuers and certificates depend on this, not on the release.
resource "readiness_kube_admission" "cert_manager" {
  kubernetes {
    gke {
      cluster  = "prod"
      location = "europe-west1"
    }
  }

  webhooks = ["webhook.cert-manager.io"]
  yaml = yamlencode({
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { generateName = "probe-" }
    spec       = { selfSigned = {} }
  })

  triggers = helm_release.cert_manager.metadata.revision
}
