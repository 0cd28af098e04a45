# What another team provides. Without match_fields, an object needs no more than its name.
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
  YAML
}
