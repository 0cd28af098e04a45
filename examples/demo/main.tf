# `make demo` applies this twice, to a simulated Google Cloud and a real Kubernetes
# API server: first with gates = false, which fails, and then as it stands.

terraform {
  required_providers {
    google     = { source = "hashicorp/google" }
    kubernetes = { source = "hashicorp/kubernetes" }
    readiness  = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

variable "gates" {
  description = "Whether to wait for the cluster before using it."
  type        = bool
  default     = true
}

resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}

# Passes once the cluster has been running, idle and answering for a while without a break.
resource "readiness_gke_cluster" "main" {
  count = var.gates ? 1 : 0

  cluster    = google_container_cluster.main.id
  stable_for = "6s" # The default is 15s.
}

# Passes once a new grant has reached the cluster.
resource "readiness_kube_endpoint" "main" {
  count = var.gates ? 1 : 0

  kubernetes {
    gke {
      cluster = readiness_gke_cluster.main[0].id
    }
  }

  permission {
    verb     = "create"
    resource = "namespaces"
  }

  stable_for = "1s"
}

data "google_client_config" "current" {}

provider "kubernetes" {
  host                   = "https://${google_container_cluster.main.endpoint}"
  cluster_ca_certificate = base64decode(google_container_cluster.main.master_auth[0].cluster_ca_certificate)
  token                  = data.google_client_config.current.access_token
}

resource "kubernetes_namespace_v1" "app" {
  metadata {
    name = "app"
  }

  depends_on = [readiness_kube_endpoint.main]
}
