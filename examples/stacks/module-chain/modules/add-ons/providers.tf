terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
    readiness  = { source = "terraform.local/readiness/readiness", version = ">= 0.3.0" }
  }
}
