package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	scanFiles      = 2000
	filesPerModule = 10
)

// scannedFile is about the size of a typical file in a public repository. NAME differs in each file.
const scannedFile = `variable "project_NAME" {
  description = "The project that holds the database."
  type        = string
  default     = "shop"
}

locals {
  labels_NAME = { team = "payments", component = "NAME", project = var.project_NAME }
}

resource "google_project_service" "NAME" {
  for_each = toset(["compute.googleapis.com", "sqladmin.googleapis.com"])
  project  = var.project_NAME
  service  = each.key
}

resource "time_sleep" "NAME" {
  create_duration = "30s"
  depends_on      = [google_project_service.NAME]
}

resource "google_compute_network" "NAME" {
  project    = var.project_NAME
  name       = "${var.project_NAME}-NAME"
  depends_on = [time_sleep.NAME]
}

resource "google_service_networking_connection" "NAME" {
  network = google_compute_network.NAME.id
  service = "servicenetworking.googleapis.com"
}

resource "google_sql_database_instance" "NAME" {
  project          = var.project_NAME
  database_version = "POSTGRES_16"

  settings {
    tier        = "db-f1-micro"
    user_labels = local.labels_NAME

    ip_configuration {
      private_network = google_compute_network.NAME.id
    }
  }
}

output "address_NAME" {
  value = google_sql_database_instance.NAME.private_ip_address
}
`

// scanSpeed runs scan and fix on one root that calls every module, which makes the largest graph.
func scanSpeed(l *lab) ([]figure, error) {
	files := l.size(scanFiles)
	var small cost
	times, err := alternate(l.rounds(3),
		func() (_ time.Duration, err error) {
			small, err = l.scan(files)
			return small.elapsed, err
		},
		func() (time.Duration, error) { return l.fix(files) })
	if err != nil {
		return nil, err
	}
	large, err := l.scan(10 * files)
	if err != nil {
		return nil, err
	}
	if large.memory == 0 {
		return nil, errNoMemory
	}
	scan := median(times[0])
	memory := fmt.Sprintf("%s MB against %s MB", number(megabytes(large.memory)), number(megabytes(small.memory)))
	return []figure{
		{"scan-time", scan.Seconds(), "a sleep and a race in each"},
		against("scan-growth", large.elapsed, scan),
		{"scan-memory", ratio(large.memory, small.memory), memory},
		against("fix", median(times[1]), scan),
	}, nil
}

// onNewFiles runs tfready on two cores, in a folder of generated files.
func (l *lab) onNewFiles(files int, args ...string) (cost, error) {
	shell, err := l.shell("")
	if err != nil {
		return cost{}, err
	}
	if err := writeModules(shell.Dir, files); err != nil {
		return cost{}, err
	}
	shell.Env["GOMAXPROCS"] = "2"
	return execute(l.command(shell, l.tfready, args...))
}

func (l *lab) scan(files int) (cost, error) {
	c, err := l.onNewFiles(files, "scan", "-fail-on", "never")
	if err == nil && !strings.Contains(c.output, fmt.Sprintf("Errors: %d. Warnings: 0. Notes: %[1]d. Could not be read: 0.", files)) {
		err = fmt.Errorf("scan did not report a sleep and a race in each of %d files", files)
	}
	return c, err
}

func (l *lab) fix(files int) (time.Duration, error) {
	c, err := l.onNewFiles(files, "fix")
	if err == nil && !strings.Contains(c.output, fmt.Sprintf("Fixed %d findings", 2*files)) {
		err = fmt.Errorf("fix did not fix the sleep and the race in each of %d files", files)
	}
	return c.elapsed, err
}

func writeModules(dir string, files int) error {
	var root bytes.Buffer
	for m := range files / filesPerModule {
		module := fmt.Sprint("service", m)
		fmt.Fprintf(&root, "module %q {\n  source = \"./%[1]s\"\n}\n", module)
		if err := os.Mkdir(filepath.Join(dir, module), 0o755); err != nil {
			return err
		}
		for f := range filesPerModule {
			name := fmt.Sprint("part", f)
			if err := os.WriteFile(filepath.Join(dir, module, name+".tf"), []byte(strings.ReplaceAll(scannedFile, "NAME", name)), 0o644); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(filepath.Join(dir, "main.tf"), root.Bytes(), 0o644)
}
