variable "name" {
  type    = string
  default = "main"
}

variable "location" {
  type    = string
  default = "us-central1-a"
}

variable "description" {
  description = "A change of it replaces the cluster under the same name."
  type        = string
  default     = "first"
}
