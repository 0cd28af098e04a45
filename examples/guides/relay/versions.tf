terraform {
  required_providers {
    google     = { source = "hashicorp/google" }
    helm       = { source = "hashicorp/helm" }
    kubectl    = { source = "alekc/kubectl" }
    kubernetes = { source = "hashicorp/kubernetes" }
    readiness  = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}
