terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "name" {}
variable "network" {}
variable "sleep" {}

resource "google_container_cluster" "main" {
  name                = "${var.name}-gke"
  location            = "us-central1"
  network             = var.network
  initial_node_count  = 1
  deletion_protection = false
}

resource "time_sleep" "cluster" {
  create_duration = var.sleep
  depends_on      = [google_container_cluster.main]
}

output "endpoint" {
  value = google_container_cluster.main.endpoint
}

output "ca" {
  value = google_container_cluster.main.master_auth[0].cluster_ca_certificate
}
