# The resources that the gates in the other files wait for.

terraform {
  required_providers {
    google    = { source = "hashicorp/google" }
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

variable "project" {
  type = string
}

variable "release" {
  description = "The image tag to deploy, which the build that makes the image has among its tags."
  type        = string
}

variable "instance_template" {
  type = string
}

resource "google_certificate_manager_certificate" "site" {
  project = var.project
  name    = "site"

  managed {
    domains = ["www.example.com"]
  }
}

resource "google_compute_region_instance_group_manager" "web" {
  project            = var.project
  name               = "web"
  region             = "us-central1"
  base_instance_name = "web"
  target_size        = 3

  version {
    instance_template = var.instance_template
  }

  # Without this, the instances never reach a new template by themselves.
  update_policy {
    type            = "PROACTIVE"
    minimal_action  = "REPLACE"
    max_surge_fixed = 3
  }
}

# Something else starts it, such as Cloud Scheduler or `gcloud run jobs execute --async`.
resource "google_cloud_run_v2_job" "migrate" {
  project             = var.project
  name                = "migrate"
  location            = "us-central1"
  deletion_protection = false

  template {
    labels = { release = var.release }

    template {
      containers {
        image = "us-docker.pkg.dev/${var.project}/app/migrate@${readiness_google_resource.build.values["digest"]}"
      }
    }
  }
}

resource "google_compute_instance" "worker" {
  project      = var.project
  name         = "worker"
  zone         = "us-central1-a"
  machine_type = "e2-small"

  metadata                = { enable-guest-attributes = "TRUE" }
  metadata_startup_script = file("${path.module}/startup.sh")

  boot_disk {
    initialize_params {
      image = "debian-cloud/debian-12"
    }
  }

  network_interface {
    network = "default"
  }
}
