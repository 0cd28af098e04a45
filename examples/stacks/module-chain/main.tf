module "network" {
  source = "./modules/network"

  name   = var.name
  region = var.region
}

module "cluster" {
  source = "./modules/cluster"
  after  = module.network.ready

  name       = var.name
  region     = var.region
  network    = module.network.network
  subnetwork = module.network.subnetwork
}

module "add_ons" {
  source = "./modules/add-ons"
  after  = module.cluster.ready

  cluster   = module.cluster.id
  namespace = var.namespace
}

module "application" {
  source = "./modules/application"
  after  = module.add_ons.ready

  cluster   = module.cluster.id
  namespace = var.namespace
}
