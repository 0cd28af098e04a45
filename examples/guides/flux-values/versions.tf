terraform {
  required_providers {
    kubectl   = { source = "alekc/kubectl" }
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

variable "values" {
  description = "The chart's values, as YAML."
  type        = string
}
