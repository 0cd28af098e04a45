variable "after" {
  description = "The gate to wait for. Only the dependency counts, not the value."
  type        = string
}

variable "cluster" {
  type = string
}

variable "namespace" {
  type = string
}
