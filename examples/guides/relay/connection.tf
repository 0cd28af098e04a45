ephemeral "readiness_kube_connection" "main" {
  when_absent = "fail"
  hold_for    = "4m"

  # A plain name: no reference to the cluster or its gate, not even through a local.
  kubernetes {
    gke {
      cluster  = var.name
      location = var.location
    }
  }
}

provider "kubernetes" {
  host                   = ephemeral.readiness_kube_connection.main.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.main.token

  # These keep KUBE_* variables from redirecting the connection.
  config_path     = ""
  proxy_url       = ""
  tls_server_name = ""
  insecure        = false
}

provider "helm" {
  kubernetes = {
    host                   = ephemeral.readiness_kube_connection.main.host
    cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
    token                  = ephemeral.readiness_kube_connection.main.token

    config_path     = ""
    proxy_url       = ""
    tls_server_name = ""
    insecure        = false
  }
}

provider "kubectl" {
  host                   = ephemeral.readiness_kube_connection.main.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.main.token
  load_config_file       = false
  apply_retry_count      = 3

  config_path     = ""
  proxy_url       = ""
  tls_server_name = ""
  insecure        = false
}
