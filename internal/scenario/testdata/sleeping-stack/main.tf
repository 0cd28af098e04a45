# A stack as people write it without gates: five sleeps, providers that are fed from the cluster, and a data source behind depends_on.

terraform {
  required_providers {
    google     = { source = "hashicorp/google" }
    kubernetes = { source = "hashicorp/kubernetes" }
    helm       = { source = "hashicorp/helm" }
  }
}

variable "project" {}
variable "namespace" {}
variable "sleep" { default = "30s" }

provider "google" {
  project = var.project
}

data "google_client_config" "me" {}

provider "kubernetes" {
  host                   = "https://${module.cluster.endpoint}"
  cluster_ca_certificate = base64decode(module.cluster.ca)
  token                  = data.google_client_config.me.access_token
}

provider "helm" {
  kubernetes = {
    host                   = "https://${module.cluster.endpoint}"
    cluster_ca_certificate = base64decode(module.cluster.ca)
    token                  = data.google_client_config.me.access_token
  }
}

module "network" {
  source = "./network"
  sleep  = var.sleep
}

module "cluster" {
  source  = "./cluster"
  name    = "shop"
  network = module.network.id
  sleep   = var.sleep
}

module "apps" {
  source    = "./apps"
  namespace = var.namespace
  sleep     = var.sleep

  depends_on = [module.cluster]
}

output "database" {
  value = module.network.database
}
