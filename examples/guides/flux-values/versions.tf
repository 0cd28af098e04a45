terraform {
  required_providers {
    kubectl   = { source = "alekc/kubectl" }
    readiness = { source = "terraform.local/readiness/readiness" }
  }
}

variable "values" {
  description = "The chart's values, as YAML."
  type        = string
}
