terraform {
  required_providers {
    google    = { source = "hashicorp/google" }
    readiness = { source = "terraform.local/readiness/readiness", version = ">= 0.3.0" }
  }
}
