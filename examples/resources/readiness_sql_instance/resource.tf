resource "google_sql_database_instance" "db" {
  name             = "db"
  database_version = "POSTGRES_16"

  settings {
    edition = "ENTERPRISE"
    tier    = "db-custom-1-3840"
  }
}

# The self link has the project in it, and the id does not.
resource "readiness_sql_instance" "db" {
  instance = google_sql_database_instance.db.self_link
}

resource "google_sql_database" "app" {
  name     = "app"
  instance = google_sql_database_instance.db.name

  depends_on = [readiness_sql_instance.db]
}
