# What another team provides. An object needs no more than its name.
data "readiness_kube_manifest" "platform" {
  yaml = <<-YAML
    apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata:
      name: fast
    ---
    apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata:
      name: letsencrypt
    ---
    apiVersion: platform.example.com/v1
    kind: Tenant
    metadata:
      name: shop
  YAML

  # For a kind whose status follows no convention.
  rule {
    kind       = "Tenant.platform.example.com"
    ready_when = "object.status.stage == 'Onboarded'"
  }
}
