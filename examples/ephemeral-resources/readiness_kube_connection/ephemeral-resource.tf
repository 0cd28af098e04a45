ephemeral "readiness_kube_connection" "prod" {
  # A plain name: no reference to the cluster or its gate, not even through a local.
  kubernetes {
    gke {
      cluster  = "prod"
      location = "europe-west1"
    }
  }
}

provider "kubernetes" {
  host                   = ephemeral.readiness_kube_connection.prod.host
  token                  = ephemeral.readiness_kube_connection.prod.token
  cluster_ca_certificate = ephemeral.readiness_kube_connection.prod.cluster_ca_certificate
}

# A script takes the same connection as a kubeconfig.
resource "terraform_data" "namespaces" {
  provisioner "local-exec" {
    command     = "umask 077 && printenv CONFIG > relay.kubeconfig && kubectl --kubeconfig relay.kubeconfig get namespaces"
    environment = { CONFIG = ephemeral.readiness_kube_connection.prod.kubeconfig }
  }
}
