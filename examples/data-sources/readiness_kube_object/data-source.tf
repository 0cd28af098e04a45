# Waits until a controller has filled the Secret in.
data "readiness_kube_object" "deployer_token" {
  api_version = "v1"
  kind        = "Secret"
  namespace   = "ci"
  name        = "deployer-token"
  outputs     = { token = "object.data.token" }
}

output "deployer_token" {
  value     = base64decode(data.readiness_kube_object.deployer_token.sensitive_values["token"])
  sensitive = true
}
