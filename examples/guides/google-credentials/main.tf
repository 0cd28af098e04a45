locals {
  project  = "shop"
  deployer = "deployer@shop.iam.gserviceaccount.com"
}

provider "google" {
  project                     = local.project
  impersonate_service_account = local.deployer
}

provider "readiness" {
  google {
    project                     = local.project
    impersonate_service_account = local.deployer
  }
}
