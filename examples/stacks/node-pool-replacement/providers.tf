terraform {
  required_providers {
    google    = { source = "hashicorp/google" }
    readiness = { source = "terraform.local/readiness/readiness" }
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
