# One of each resource, with as many arguments as can go together. The gates that name a port of
# the sandbox do not check on refresh, so a saved state never connects to one.
variable "site" { type = string }
variable "nameserver" { type = string }
variable "grpc" { type = string }

locals {
  zone  = "projects/demo-project/zones/us-central1-a"
  notes = <<-YAML
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: notes}
    data: {colour: green}
  YAML
}

resource "readiness_gke_cluster" "it" {
  cluster             = "main"
  project             = "demo-project"
  location            = "us-central1-a"
  node_pools          = ["web"]
  min_ready_nodes     = 0
  statuses            = ["RUNNING", "RECONCILING"]
  wait_for_operations = true
  endpoint            = "public"

  stable_for    = "0s"
  poll_interval = "100ms"
  fail_fast     = false
  denial_grace  = "1m"
  on_refresh    = "wait"
  triggers      = { text = "a", number = 1.5, list = tolist([true]), tuple = [null, {}] }
  timeouts {
    create = "2m"
    update = "3m"
    read   = "1m"
  }
}

resource "readiness_network_peering" "it" {
  network         = "projects/demo-project/global/networks/main"
  reserved_ranges = ["services"]
  triggers        = "text"
}

resource "readiness_sql_instance" "it" {
  instance = "db"
  project  = "demo-project"
  triggers = ["a", 1]
}

resource "readiness_gke_neg" "it" {
  namespace     = "released"
  service       = "front"
  port          = 80
  zones         = ["us-central1-a"]
  min_endpoints = 1
  kubernetes {
    gke {
      cluster  = "main"
      project  = "demo-project"
      location = "us-central1-a"
      endpoint = "auto"
    }
  }
}

resource "readiness_backend_service" "it" {
  backend_service = "projects/demo-project/global/backendServices/web"
  groups          = ["${local.zone}/networkEndpointGroups/web"]
  min_healthy     = 1
}

resource "readiness_google_access" "it" {
  project     = "demo-project"
  services    = ["compute.googleapis.com"]
  permissions = ["compute.networks.get"]
  stable_for  = "0s"
}

resource "readiness_compute_unused" "it" {
  resources  = ["projects/demo-project/global/networks/main"]
  ignore     = ["firewalls/allow-*"]
  until      = "unused"
  on_timeout = "warn"
  timeouts { delete = "5m" }
}

resource "readiness_kube_endpoint" "it" {
  api_resources = ["apps/v1/Deployment"]
  stable_for    = "0s"
  permission {
    verb      = "create"
    group     = "apps"
    resource  = "deployments"
    namespace = "released"
  }
}

resource "readiness_kube_object" "it" {
  api_version    = "v1"
  kind           = "ConfigMap"
  namespace      = "released"
  field_selector = "metadata.name=notes"
  min_count      = 1
  ready_when     = "has(object.data.colour)"
  failed_when    = "object.data.colour == 'red'"
  outputs        = { colour = "object.data.colour" }
}

resource "readiness_kube_manifest" "it" {
  yaml         = local.notes
  namespace    = "released"
  match_fields = true
  rule {
    kind       = "ConfigMap"
    ready_when = "object.data.colour == 'green'"
  }
}

resource "readiness_kube_admission" "it" {
  yaml       = local.notes
  namespace  = "released"
  ready_when = "object.data.colour == 'green'"
  stable_for = "0s"
}

# A destroy gate does not look until the destroy, so its connection can be made up.
resource "readiness_kube_gone" "it" {
  api_version    = "v1"
  kind           = "Service"
  label_selector = "app=web"
  kubernetes {
    host            = "127.0.0.1:1"
    tls_server_name = "kubernetes"
    insecure        = true
    proxy_url       = "http://127.0.0.1:1"
    exec {
      api_version = "client.authentication.k8s.io/v1"
      command     = "login"
      args        = ["--quiet"]
      env         = { PROFILE = "test" }
    }
  }
}

resource "readiness_http" "it" {
  url                = "http://${var.site}/"
  method             = "POST"
  request_body       = "ping"
  request_headers    = { Accept = "text/plain" }
  request_headers_wo = { X-Key = "never saved" }
  status_codes       = [200, 204]
  body_regex         = "UP"
  ready_when         = "status == 200"
  failed_when        = "status == 410"
  outputs            = { status = "status" }
  on_timeout         = "warn"
}

resource "readiness_tcp" "it" {
  host = split(":", var.site)[0]
  port = split(":", var.site)[1]
}

resource "readiness_dns" "it" {
  name        = "app.test"
  type        = "A"
  expected    = ["127.0.0.7"]
  nameservers = [var.nameserver]
}

resource "readiness_grpc" "it" {
  address         = var.grpc
  plaintext       = true
  request_headers = { x-team = "shop" }
}

resource "readiness_google_resource" "it" {
  service     = "redis"
  api_version = "v1"
  name        = "projects/demo-project/locations/us-central1/instances/cache"
  query       = { view = "FULL" }
  failed_when = "object.state == 'REPAIRING'"
  outputs     = { port = "object.port" }
}

resource "readiness_gke_fleet" "it" {
  membership = "main"
  project    = "demo-project"
  location   = "global"
  features   = ["servicemesh"]
}

resource "readiness_helm_release" "it" {
  name      = "shop"
  namespace = "released"
  revision  = 1
}

provider "readiness" {
  progress_format = "text"
  defaults {
    timeout = "2m"
  }
  kubernetes {
    gke { cluster = "projects/demo-project/locations/us-central1-a/clusters/main" }
  }
}
