variable "name" {}

resource "google_project_service" "container" {
  service = "container.googleapis.com"
}

module "network" {
  source = "./modules/network"
}

# want: missing-dependency network_peering
# has: network = module.network.id depends_on = [module.network]
module "database" {
  source  = "./modules/database"
  network = module.network.id
}

# want: missing-dependency google_access
# has: services = [google_project_service.container.id]
resource "google_container_cluster" "main" {
  name     = var.name
  location = "us-central1"
}

resource "google_container_node_pool" "web" {
  cluster = google_container_cluster.main.id
}

locals {
  host = "https://${google_container_cluster.main.endpoint}"
}

# want: provider-from-cluster kube_connection
# has: cluster = var.name
# has: location = "us-central1"
# has: depends_on = [google_container_node_pool.web]
provider "kubernetes" {
  host = local.host
}

provider "helm" {
  kubernetes = { host = local.host }
}

provider "kubernetes" {
  alias       = "other"
  config_path = "other.yaml"
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}

# want: held-instance-group compute_unused
# has: resources = google_container_node_pool.web.managed_instance_group_urls
resource "google_compute_backend_service" "web" {
  name = "web"
  dynamic "backend" {
    for_each = google_container_node_pool.web.managed_instance_group_urls
    content {
      group = backend.value
    }
  }
}
