provider "readiness" {
  kubernetes {
    config_path = "~/.kube/config"
  }
}

# Built-in rules: ready once the load balancer has an address.
resource "readiness_kube_object" "ingress" {
  api_version = "v1"
  kind        = "Service"
  namespace   = "ingress-nginx"
  name        = "ingress-nginx-controller"
}

output "ingress_ip" {
  value = readiness_kube_object.ingress.ip
}

# At least three Pods with the label, and all of them ready.
resource "readiness_kube_object" "brokers" {
  api_version    = "v1"
  kind           = "Pod"
  namespace      = "kafka"
  label_selector = "app=broker"
  min_count      = 3
}

# A rule of your own, and a value from the object.
resource "readiness_kube_object" "database" {
  api_version = "example.com/v1"
  kind        = "Database"
  namespace   = "shop"
  name        = "orders"

  ready_when  = "object.status.phase == 'Running'"
  failed_when = "object.status.phase == 'Failed'"
  outputs     = { endpoint = "object.status.endpoint" }
}
