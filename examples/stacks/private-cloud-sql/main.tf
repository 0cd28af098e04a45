resource "google_compute_network" "main" {
  name                    = var.name
  auto_create_subnetworks = false
}

resource "google_compute_global_address" "services" {
  name          = "${var.name}-services"
  network       = google_compute_network.main.id
  purpose       = "VPC_PEERING"
  address_type  = "INTERNAL"
  prefix_length = 20
}

resource "google_service_networking_connection" "main" {
  network                 = google_compute_network.main.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = [google_compute_global_address.services.name]

  # Cloud SQL can hold the connection for days after its last instance is gone.
  deletion_policy = "ABANDON"
}

resource "readiness_network_peering" "services" {
  network         = google_service_networking_connection.main.id
  reserved_ranges = google_service_networking_connection.main.reserved_peering_ranges
}

resource "google_sql_database_instance" "main" {
  name                = var.name
  region              = var.region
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

  depends_on = [readiness_network_peering.services]
}

resource "readiness_sql_instance" "main" {
  instance = google_sql_database_instance.main.self_link
}

# Taken from the gate, so that whatever uses the address waits for the instance.
output "address" {
  value = readiness_sql_instance.main.private_ip_address
}
