resource "kubectl_manifest" "values" {
  yaml_body = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { namespace = "default", name = "shop-values" }
    data       = { "values.yaml" = var.values }
  })
}

resource "kubectl_manifest" "release" {
  yaml_body = yamlencode({
    apiVersion = "helm.toolkit.fluxcd.io/v2"
    kind       = "HelmRelease"
    metadata = {
      namespace   = "default"
      name        = "shop"
      annotations = { "reconcile.fluxcd.io/requestedAt" = sha256(var.values) }
    }
    spec = {
      interval   = "1h"
      chartRef   = { kind = "OCIRepository", name = "shop" }
      valuesFrom = [{ kind = "ConfigMap", name = "shop-values" }]
    }
  })
  depends_on = [kubectl_manifest.values]
}

resource "readiness_kube_object" "release" {
  api_version = "helm.toolkit.fluxcd.io/v2"
  kind        = "HelmRelease"
  namespace   = "default"
  name        = "shop"
  triggers    = [sha256(kubectl_manifest.release.yaml_body)]
}
