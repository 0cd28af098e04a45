resource "google_compute_instance" "bastion" {
  name         = "bastion"
  machine_type = "e2-micro"
  zone         = "us-central1-a"

  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
    }
  }

  network_interface {
    network = "default"
  }
}

resource "readiness_tcp" "ssh" {
  host = google_compute_instance.bastion.network_interface[0].network_ip
  port = 22

  # A new VM can get the old one's address.
  triggers = google_compute_instance.bastion.instance_id
}
