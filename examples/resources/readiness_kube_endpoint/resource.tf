resource "helm_release" "cert_manager" {
  name             = "cert-manager"
  repository       = "https://charts.jetstack.io"
  chart            = "cert-manager"
  namespace        = "cert-manager"
  create_namespace = true
  values           = [yamlencode({ crds = { enabled = true } })]
}

resource "readiness_kube_endpoint" "certificates" {
  kubernetes {
    gke {
      cluster  = "main"
      location = "us-central1"
    }
  }

  api_resources   = ["cert-manager.io/v1/Certificate"]
  min_ready_nodes = 1

  permission {
    verb      = "create"
    group     = "cert-manager.io"
    resource  = "certificates"
    namespace = "shop"
  }

  triggers = helm_release.cert_manager.version
}
