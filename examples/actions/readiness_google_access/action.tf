resource "google_service_account" "deployer" {
  account_id = "deployer"
}

resource "google_project_iam_member" "deployer" {
  project = google_service_account.deployer.project
  role    = "roles/container.developer"
  member  = google_service_account.deployer.member
}

# The provider's own identity needs roles/iam.serviceAccountTokenCreator on the account or its
# project. An Owner does not have that.
action "readiness_google_access" "deployer" {
  config {
    project                     = google_project_iam_member.deployer.project
    impersonate_service_account = google_service_account.deployer.email
    permissions                 = ["container.deployments.create"]
  }
}

# The first deployment starts only once the grant works.
resource "terraform_data" "first_deployment" {
  depends_on = [google_project_iam_member.deployer]

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_google_access.deployer]
    }
  }
}
