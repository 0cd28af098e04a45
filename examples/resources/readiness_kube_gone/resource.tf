resource "helm_release" "operator" {
  name      = "database-operator"
  chart     = "./charts/database-operator"
  namespace = "operators"
}

# A destroy goes: the application, this wait, the operator.
resource "readiness_kube_gone" "databases" {
  kubernetes {
    gke {
      cluster  = "main"
      location = "us-central1"
    }
  }

  api_version = "example.com/v1"
  kind        = "Database"
  namespace   = "shop"

  depends_on = [helm_release.operator]
}

resource "helm_release" "shop" {
  name      = "shop"
  chart     = "./charts/shop"
  namespace = "shop"

  depends_on = [readiness_kube_gone.databases]
}
