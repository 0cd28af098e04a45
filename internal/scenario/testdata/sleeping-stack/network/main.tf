terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

variable "sleep" {}

resource "google_compute_network" "main" {
  name                    = "shop"
  auto_create_subnetworks = false
}

resource "google_compute_global_address" "services" {
  name          = "services"
  network       = google_compute_network.main.id
  purpose       = "VPC_PEERING"
  address_type  = "INTERNAL"
  prefix_length = 20
}

resource "google_service_networking_connection" "main" {
  network                 = google_compute_network.main.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.services.name]
  deletion_policy         = "ABANDON"
}

resource "time_sleep" "peering" {
  create_duration = var.sleep
  depends_on      = [google_service_networking_connection.main]
}

resource "google_sql_database_instance" "main" {
  name                = "shop"
  region              = "us-central1"
  database_version    = "POSTGRES_16"
  deletion_protection = false

  settings {
    edition = "ENTERPRISE"
    tier    = "db-f1-micro"

    ip_configuration {
      ipv4_enabled    = false
      private_network = google_compute_network.main.id
    }
  }

  depends_on = [time_sleep.peering]
}

resource "time_sleep" "database" {
  create_duration = var.sleep
  triggers        = { address = google_sql_database_instance.main.private_ip_address }
}

resource "terraform_data" "schema" {
  triggers_replace = time_sleep.database.triggers
}

output "id" {
  value = google_compute_network.main.id
}

output "database" {
  value = time_sleep.database.triggers["address"]
}
