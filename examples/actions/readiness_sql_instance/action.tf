action "readiness_sql_instance" "idle" {
  config {
    instance = "db"
  }
}

# Cloud SQL refuses a change while another operation runs.
resource "google_sql_database" "reports" {
  name     = "reports"
  instance = "db"

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_sql_instance.idle]
    }
  }
}
