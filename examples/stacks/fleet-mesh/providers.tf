terraform {
  required_providers {
    google    = { source = "hashicorp/google" }
    kubectl   = { source = "alekc/kubectl" }
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

provider "google" {
  project = var.project
}

provider "readiness" {
  google {
    project = var.project
  }
}

# Named by variables, never by a reference to the cluster, so that it is known in every plan.
ephemeral "readiness_kube_connection" "main" {
  kubernetes {
    gke {
      cluster  = var.cluster
      location = var.location
    }
  }
}

provider "kubectl" {
  host                   = ephemeral.readiness_kube_connection.main.host
  cluster_ca_certificate = ephemeral.readiness_kube_connection.main.cluster_ca_certificate
  token                  = ephemeral.readiness_kube_connection.main.token
  load_config_file       = false
}
