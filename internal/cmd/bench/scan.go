package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"terraform-provider-readiness/internal/cmd/bench/report"
	"terraform-provider-readiness/internal/sandbox/tools"
)

const (
	scanRounds     = 3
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

// scanSpeed runs the scan command on one root that calls every module, which makes the largest graph.
func scanSpeed(l *lab) (report.Row, error) {
	row := report.Row{
		Measure: fmt.Sprintf("scan on two cores, with a sleep and a race in each file, median of %d", scanRounds),
		Target:  "2,000 files in 2s; ten times the files in at most 12 times the time and memory",
	}
	smallTimes, smallMemory, err := l.timeScan(scanFiles)
	if err != nil {
		return row, err
	}
	largeTimes, largeMemory, err := l.timeScan(10 * scanFiles)
	if err != nil {
		return row, err
	}
	small, large := report.Median(smallTimes), report.Median(largeTimes)
	row.Add("2,000 files", report.Spread(smallTimes), "")
	row.Add("20,000 files", report.Spread(largeTimes), report.Ratio(large, small))
	row.Add("2,000 files, peak memory", report.Megabytes(smallMemory), "")
	row.Add("20,000 files, peak memory", report.Megabytes(largeMemory), report.Ratio(largeMemory, smallMemory)+" the line above")
	row.Met = small <= 2*time.Second && large <= 12*small && largeMemory <= 12*smallMemory
	return row, nil
}

func (l *lab) timeScan(files int) (times []time.Duration, peakBytes int64, err error) {
	program, err := tools.Readiness()
	if err != nil {
		return nil, 0, err
	}
	dir, err := os.MkdirTemp("", "scan")
	if err != nil {
		return nil, 0, err
	}
	defer os.RemoveAll(dir)
	if err := writeModules(dir, files); err != nil {
		return nil, 0, err
	}
	for range scanRounds {
		command := exec.CommandContext(l.ctx, program, "scan", "-fail-on", "never", dir)
		command.Env = append(os.Environ(), "GOMAXPROCS=2")
		began := time.Now()
		output, err := command.Output()
		times = append(times, time.Since(began))
		if err != nil {
			return nil, 0, fmt.Errorf("scan: %w", err)
		}
		if !bytes.Contains(output, fmt.Appendf(nil, "Errors: %d. Warnings: 0. Notes: %[1]d. Could not be read: 0.", files)) {
			return nil, 0, fmt.Errorf("scan did not report a sleep and a race in each of %d files", files)
		}
		peakBytes = max(peakBytes, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "linux" {
		peakBytes *= 1024 // Linux counts in KiB, and macOS in bytes.
	}
	return times, peakBytes, nil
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
