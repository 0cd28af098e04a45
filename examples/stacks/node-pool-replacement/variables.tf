variable "project" {
  type = string
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "name" {
  type    = string
  default = "web"
}

variable "preemptible" {
  description = "Changing this replaces the pool."
  type        = bool
  default     = false
}
