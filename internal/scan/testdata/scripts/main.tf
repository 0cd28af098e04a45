variable "namespace" {}
variable "host" {}

locals {
  wait = "kubectl rollout status deploy/web -n ${var.namespace}"
}

# want: wait-script kube_object
# has: kind = "Deployment"
# has: namespace = var.namespace
# has: name = "web"
resource "terraform_data" "rollout" {
  provisioner "local-exec" {
    command = <<-SH
    ${local.wait}
  SH
  }
}

# want: wait-script kube_object
# has: for_each = toset(["a", "b"])
# has: label_selector = "app=${each.key}"
resource "terraform_data" "pods" {
  for_each = toset(["a", "b"])
  provisioner "local-exec" {
    command = <<-SH
    kubectl -n shop wait --for=condition=ready pod \
      -l app=${each.key} --timeout 5m
  SH
  }
}

# want: wait-script kube_object
# has: { "Synced" = "True" }
# has: triggers = terraform_data.apply_then_wait.id
resource "terraform_data" "apply_then_wait" {
  provisioner "local-exec" {
    command = <<-SH
    kubectl apply -f web.yaml
    kubectl wait --for=condition=synced certificate/web
  SH
  }
}

# want: wait-script kube_object
# has: name = "widgets.example.com"
# has: make this block depend on the gate
resource "terraform_data" "wait_then_apply" {
  provisioner "local-exec" {
    command = <<-SH
    for i in $(seq 30); do
      kubectl get crd widgets.example.com >/dev/null 2>&1 && break
      sleep 2
    done
    kubectl apply -f widget.yaml
  SH
  }
}

# want: wait-script kube_object
# has: object.status.phase) == 'Bound'
resource "terraform_data" "phase" {
  provisioner "local-exec" {
    command = <<-SH
    kubectl wait --for=jsonpath='{.status.phase}'=Bound pvc/data
  SH
  }
}

# want: wait-script kube_object
# has: name = "replaceme"
resource "terraform_data" "unknown_kind" {
  provisioner "local-exec" {
    command = <<-SH
    kubectl wait --for=condition=Ready widget/$NAME
  SH
  }
}

# want: wait-script kube_gone
# has: data "readiness_kube_gone"
resource "terraform_data" "deleted" {
  provisioner "local-exec" {
    command = <<-SH
    kubectl wait --for=delete ns/old --timeout=1h
  SH
  }
}

# want: wait-script kube_gone
# has: namespace = var.namespace
resource "terraform_data" "on_destroy" {
  input = { namespace = var.namespace }
  provisioner "local-exec" {
    when    = destroy
    command = <<-SH
    while kubectl get svc web -n ${self.input.namespace} --request-timeout=5s; do sleep 5; done
  SH
  }
}

# want: wait-script kube_endpoint
resource "terraform_data" "api_server" {
  provisioner "local-exec" {
    command = <<-SH
    until kubectl get --raw /readyz; do sleep 1; done
  SH
  }
}

# want: wait-script http
# has: url = "https://${var.host}/healthz"
# has: body_regex = "ok"
# has: insecure = true
resource "terraform_data" "health" {
  provisioner "local-exec" {
    command = <<-SH
    until curl -sk "https://${var.host}/healthz" | grep -q ok; do sleep 5; done
  SH
  }
}

# want: wait-script tcp
# has: host = var.host
# has: port = 5432
resource "terraform_data" "port" {
  provisioner "local-exec" {
    command = <<-SH
    timeout 300 bash -c 'until nc -z -w 2 ${var.host} 5432; do sleep 1; done'
  SH
  }
}

# want: wait-script dns
# has: name = "www.example.com"
resource "terraform_data" "record" {
  provisioner "local-exec" {
    command = <<-SH
    while [ -z "$(dig +short www.example.com)" ]; do sleep 5; done
  SH
  }
}

# want: wait-script google_access
# has: ["run.googleapis.com"]
# has: project = "shop"
resource "terraform_data" "api" {
  provisioner "local-exec" {
    command = <<-SH
    while ! gcloud services list --project=shop | grep run.googleapis.com; do sleep 6; done
  SH
  }
}

# want: wait-script sql_instance
# has: instance = "db"
resource "terraform_data" "database" {
  provisioner "local-exec" {
    command = <<-SH
    until gcloud sql instances describe db | grep RUNNABLE; do sleep 6; done
  SH
  }
}

# want: wait-script gke_cluster
# has: location = "us-central1-a"
resource "terraform_data" "operation" {
  provisioner "local-exec" {
    command = <<-SH
    gcloud container operations wait "$OPERATION" --zone us-central1-a
  SH
  }
}

# want: wait-script backend_service
# has: backend_service = "web"
resource "terraform_data" "backends" {
  provisioner "local-exec" {
    command = <<-SH
    until gcloud compute backend-services get-health web --global | grep -w HEALTHY; do sleep 6; done
  SH
  }
}

# want: wait-script google_resource
resource "terraform_data" "anything" {
  provisioner "local-exec" {
    command = <<-SH
    until gcloud redis instances describe cache | grep READY; do sleep 6; done
  SH
  }
}

resource "google_project_service" "run" {
  service = "run.googleapis.com"
}

# want: wait-script google_access
# has: [google_project_service.run.id]
resource "terraform_data" "only_sleeps" {
  depends_on = [google_project_service.run]
  provisioner "local-exec" {
    command = <<-SH
    echo "Waiting for the API"
    sleep 45
  SH
  }
}

# want: wait-script none
resource "terraform_data" "retried_write" {
  provisioner "local-exec" {
    command = <<-SH
    until curl -X POST https://${var.host}/setup; do sleep 5; done
  SH
  }
}

resource "terraform_data" "no_wait" {
  provisioner "local-exec" {
    command = <<-SH
    # sleep 10
    echo "wait until it is up, then sleep 5"
    while read -r line; do echo "$line"; done < names
  SH
  }
}

# want: unchecked-script none
resource "terraform_data" "unchecked" {
  connection {
    host = var.host
  }
  provisioner "remote-exec" {
    inline = ["helm install web ./web", "echo done"]
  }
}

# want: unchecked-script none
resource "terraform_data" "checked_too_late" {
  connection {
    host = var.host
  }
  provisioner "remote-exec" {
    inline = ["kubectl apply -f a.yaml", "set -e", "kubectl apply -f b.yaml"]
  }
}

resource "terraform_data" "checked" {
  connection {
    host = var.host
  }
  provisioner "remote-exec" {
    inline = ["set -euo pipefail", "kubectl apply -f a.yaml", "echo done"]
  }
}

resource "terraform_data" "last" {
  connection {
    host = var.host
  }
  provisioner "remote-exec" {
    inline = ["cd /srv", "kubectl apply -f a.yaml"]
  }
}

resource "terraform_data" "handled" {
  connection {
    host = var.host
  }
  provisioner "remote-exec" {
    inline = ["kubectl apply -f a.yaml || exit 1", "echo done"]
  }
}

# want: wait-script kube_manifest
# has: yaml = file("${path.module}/web.yaml")
resource "terraform_data" "manifest" {
  provisioner "local-exec" {
    command = "kubectl wait --for=condition=available -f ${path.module}/web.yaml"
  }
}

# want: wait-script http
# has: body_regex = "\"state\":\"up\""
# has: request_headers_wo
resource "terraform_data" "with_header" {
  provisioner "local-exec" {
    command = "until curl -H \"X-Key: $KEY\" https://${var.host} | grep '\"state\":\"up\"'; do sleep 1; done"
  }
}

# want: wait-script google_access
# has: services = ["secretmanager.googleapis.com"] project = "shop-12345"
resource "terraform_data" "api_answers" {
  provisioner "local-exec" {
    command = "until gcloud beta secrets list --project=shop-12345 >/dev/null 2>&1; do sleep 5; done"
  }
}

# want: wait-script none
resource "terraform_data" "secret_is_listed" {
  provisioner "local-exec" {
    command = "until gcloud secrets list | grep orders; do sleep 5; done"
  }
}
