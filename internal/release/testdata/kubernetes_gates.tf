resource "readiness_kube_endpoint" "it" {
  api_resources   = ["apps/v1/Deployment"]
  min_ready_nodes = 1
  stable_for      = "0s"
  permission {
    verb     = "list"
    resource = "pods"
  }
}

resource "readiness_kube_object" "it" {
  for_each = {
    Deployment    = ["apps/v1", "web"]
    DaemonSet     = ["apps/v1", "agent"]
    Kustomization = ["kustomize.toolkit.fluxcd.io/v1", "apps"]
    Certificate   = ["cert-manager.io/v1", "site"]
  }
  kind        = each.key
  api_version = each.value[0]
  name        = each.value[1]
  on_refresh  = "warn"
}

resource "readiness_kube_manifest" "it" {
  yaml = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"
}

# No controller runs, so the release's objects pass only by these rules.
resource "readiness_helm_release" "it" {
  name = "shop"
  rule {
    kind       = "Deployment.apps"
    ready_when = "true"
  }
  rule {
    kind       = "Service"
    ready_when = "true"
  }
}

resource "readiness_kube_admission" "it" {
  yaml       = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sample}}"
  webhooks   = [local.webhook]
  stable_for = "0s"
}

data "readiness_kube_gone" "it" {
  api_version = "v1"
  kind        = "ConfigMap"
  name        = "old"
  depends_on  = [readiness_kube_endpoint.it]
}
