# Waits at once, here for the last Pod of the old release.
data "readiness_kube_gone" "old_workers" {
  api_version    = "v1"
  kind           = "Pod"
  namespace      = "shop"
  label_selector = "app=worker,release=v1"
}
