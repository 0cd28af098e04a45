resource "google_project_service" "many" {
  for_each = toset(["run.googleapis.com", "redis.googleapis.com"])
  service  = each.key
}

resource "google_project_service" "one" {
  service = "dns.googleapis.com"
}

# want: sleep google_access
# has: flatten([values(google_project_service.many)[*].id, google_project_service.one.id])
resource "time_sleep" "apis" {
  create_duration = "30s"
  depends_on      = [google_project_service.many, google_project_service.one]
}

module "apis" {
  source     = "./modules/apis"
  project_id = var.project
}

# want: sleep google_access
# has: project = var.project
# has: ["pubsub.googleapis.com"]
# has: depends_on = [module.apis]
resource "time_sleep" "module_apis" {
  create_duration = "30s"
  depends_on      = [module.apis]
}

resource "google_project_organization_policy" "vms" {
  project    = var.project
  constraint = "compute.requireShieldedVm"
  boolean_policy {
    enforced = false
  }
}

# want: sleep none
# has: organization policy
resource "time_sleep" "policy" {
  create_duration = "30s"
  depends_on      = [google_project_service.one, google_project_organization_policy.vms]
}

resource "google_access_context_manager_service_perimeter_resource" "app" {
  perimeter_name = "accessPolicies/1/servicePerimeters/app"
  resource       = "projects/1"
}

# want: sleep none
# has: VPC Service Controls
resource "time_sleep" "perimeter" {
  create_duration = "30s"
  depends_on      = [google_access_context_manager_service_perimeter_resource.app]
}

resource "google_service_account" "app" {
  account_id = "application"
}

# want: sleep none
# has: Google shows google_service_account.app before other services can use it
resource "time_sleep" "account" {
  create_duration = "30s"
  depends_on      = [google_service_account.app]
}

resource "google_project_iam_member" "app" {
  project = var.project
  role    = "roles/run.invoker"
  member  = "serviceAccount:${google_service_account.app.email}"
}

# want: sleep google_access
# has: impersonate_service_account = google_service_account.app.email
# has: roles/run.invoker
resource "time_sleep" "grant" {
  create_duration = "30s"
  depends_on      = [google_project_iam_member.app]
}

resource "google_storage_bucket_iam_binding" "app" {
  bucket  = "assets"
  role    = "roles/storage.objectViewer"
  members = ["serviceAccount:${google_service_account.app.email}"]
}

# want: sleep google_access
# has: gs://
resource "time_sleep" "bucket_grant" {
  create_duration = "30s"
  depends_on      = [google_storage_bucket_iam_binding.app]
}

resource "google_pubsub_topic_iam_member" "app" {
  topic  = "orders"
  role   = "roles/pubsub.publisher"
  member = "serviceAccount:${google_service_account.app.email}"
}

# want: sleep google_access
# has: google_pubsub_topic_iam_member.app.id
resource "time_sleep" "topic_grant" {
  create_duration = "30s"
  depends_on      = [google_pubsub_topic_iam_member.app]
}

resource "google_bigquery_dataset_iam_member" "app" {
  dataset_id = "orders"
  role       = "roles/bigquery.dataViewer"
  member     = "serviceAccount:${google_service_account.app.email}"
}

# want: sleep none
# has: some kinds of resource
resource "time_sleep" "dataset_grant" {
  create_duration = "30s"
  depends_on      = [google_bigquery_dataset_iam_member.app]
}

# want: missing-service-agent none
resource "google_project_iam_member" "agent" {
  project = var.project
  role    = "roles/cloudkms.cryptoKeyEncrypterDecrypter"
  member  = "serviceAccount:service-1@gcp-sa-pubsub.iam.gserviceaccount.com"
}

# want: sleep none
# has: google_project_iam_member.agent
resource "time_sleep" "agent_grant" {
  create_duration = "30s"
  depends_on      = [google_project_iam_member.agent, google_project_iam_member.app]
}

resource "google_project_iam_member" "people" {
  project = var.project
  role    = "roles/viewer"
  member  = "group:ops@example.com"
}

# want: sleep none
resource "time_sleep" "group_grant" {
  create_duration = "30s"
  depends_on      = [google_project_iam_member.people]
}

resource "google_logging_project_sink" "audit" {
  name        = "audit"
  destination = "storage.googleapis.com/audit"
}

resource "google_project_iam_member" "sink" {
  project = var.project
  role    = "roles/storage.objectCreator"
  member  = google_logging_project_sink.audit.writer_identity
}

# want: sleep none
resource "time_sleep" "sink_grant" {
  create_duration = "30s"
  depends_on      = [google_project_iam_member.sink]
}

# want: missing-dependency none
# has: The gate is readiness_google_access.apis
resource "google_redis_instance" "cache" {
  count          = 2
  name           = "cache-${count.index}"
  memory_size_gb = 1
}

# want: sleep google_resource
# has: count = length(google_redis_instance.cache)
# has: google_redis_instance.cache[count.index].id
resource "time_sleep" "cache" {
  create_duration = "30s"
  depends_on      = [google_redis_instance.cache]
}

resource "google_sql_database_instance" "db" {
  for_each         = toset(["a", "b"])
  name             = each.key
  database_version = "POSTGRES_16"
  settings {
    tier = "db-f1-micro"
  }
}

# want: sleep sql_instance
# has: google_sql_database_instance.db[each.key].self_link
resource "time_sleep" "database" {
  create_duration = "30s"
  depends_on      = [google_sql_database_instance.db]
}

resource "google_dataflow_job" "load" {
  name              = "load"
  template_gcs_path = "gs://t/load"
  temp_gcs_location = "gs://t/tmp"
}

# want: sleep google_resource
# has: jobs/${google_dataflow_job.load.job_id}
resource "time_sleep" "job" {
  create_duration = "30s"
  depends_on      = [google_dataflow_job.load]
}

# want: missing-dependency none
resource "google_dns_record_set" "site" {
  managed_zone = "main"
  name         = "www.example.com."
  type         = "A"
  rrdatas      = ["192.0.2.1"]
}

# want: sleep dns
# has: expected = ["192.0.2.1"]
resource "time_sleep" "record" {
  create_duration = "30s"
  depends_on      = [google_dns_record_set.site]
}

resource "google_gke_hub_feature_membership" "mesh" {
  location   = "global"
  feature    = "servicemesh"
  membership = "main"
}

# want: sleep gke_fleet
resource "time_sleep" "mesh" {
  create_duration = "30s"
  depends_on      = [google_gke_hub_feature_membership.mesh]
}

resource "google_compute_network" "main" {
  name = "main"
}

resource "google_service_networking_connection" "main" {
  network                 = google_compute_network.main.id
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = ["services"]
}

# want: sleep network_peering
# has: network = google_service_networking_connection.main.id
# has: The sleep stays for its destroy_duration
resource "time_sleep" "peering" {
  create_duration  = "1m"
  destroy_duration = "1m"
  depends_on       = [google_service_networking_connection.main]
}

# want: sleep none
resource "time_sleep" "producer" {
  destroy_duration = "2m"
  depends_on       = [google_service_networking_connection.main, google_compute_network.main]
}

# want: sleep compute_unused
# has: [google_compute_network.main.id]
# has: timeouts { delete = "30m" }
resource "time_sleep" "network" {
  destroy_duration = "30m"
  depends_on       = [google_compute_network.main]
}

# want: sleep none
# has: do not show
resource "time_sleep" "unexplained" {
  create_duration = "30s"
}

# readiness:ignore sleep
resource "time_sleep" "ignored" {
  create_duration = "1h"
}

resource "google_folder_iam_member" "app" {
  folder = "folders/1"
  role   = "roles/viewer"
  member = "serviceAccount:${google_service_account.app.email}"
}

resource "google_organization_iam_member" "app" {
  org_id = "1"
  role   = "roles/viewer"
  member = "serviceAccount:${google_service_account.app.email}"
}

# want: sleep google_access
# has: "wide_grants_2"
resource "time_sleep" "wide_grants" {
  create_duration = "30s"
  depends_on      = [google_folder_iam_member.app, google_organization_iam_member.app]
}

resource "google_project" "shop" {
  name       = "shop"
  project_id = "shop-12345"
}

# want: sleep google_access
# has: project = google_project.shop.project_id
resource "time_sleep" "project" {
  create_duration = "30s"
  depends_on      = [google_project.shop]
}

resource "google_cloudbuildv2_connection" "git" {
  name     = "git"
  location = "us-central1"
}

# want: sleep google_resource
# has: installationState
resource "time_sleep" "connection" {
  create_duration = "30s"
  depends_on      = [google_cloudbuildv2_connection.git]
}

resource "google_bigquery_job" "load" {
  job_id = "load"
  query {
    query = "SELECT 1"
  }
}

# want: sleep google_resource
# has: google_bigquery_job.load.id
resource "time_sleep" "query" {
  create_duration = "30s"
  depends_on      = [google_bigquery_job.load]
}

data "http" "run" {
  method = "POST"
  url    = "https://workflowexecutions.googleapis.com/v1/projects/shop/locations/us-central1/workflows/setup/executions"
}

# want: sleep google_resource
# has: jsondecode(data.http.run.response_body).name
resource "time_sleep" "workflow" {
  create_duration = "30s"
  depends_on      = [data.http.run]
}

resource "google_container_node_pool" "web" {
  cluster = "main"
}

# want: sleep gke_cluster
# has: node_pools
resource "time_sleep" "pool" {
  create_duration = "30s"
  depends_on      = [google_container_node_pool.web]
}

# want: sleep compute_unused
# has: managed_instance_group_urls
resource "time_sleep" "groups" {
  destroy_duration = "1m"
  depends_on       = [google_container_node_pool.web]
}

# want: sleep none
# has: it comes before
resource "time_sleep" "before_perimeter" {
  create_duration = "1m"
  depends_on      = [google_service_networking_connection.main]
}

resource "google_access_context_manager_service_perimeter_resource" "late" {
  perimeter_name = "accessPolicies/1/servicePerimeters/app"
  resource       = "projects/2"
  depends_on     = [time_sleep.before_perimeter]
}

resource "terraform_data" "enable" {
  provisioner "local-exec" {
    command = "gcloud services enable run.googleapis.com iam.googleapis.com"
  }
}

# want: sleep google_access
# has: services = ["run.googleapis.com", "iam.googleapis.com"]
resource "time_sleep" "enabled_by_script" {
  create_duration = "30s"
  depends_on      = [terraform_data.enable]
}
