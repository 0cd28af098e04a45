// Command mirror adds the archives of one release to a folder that any HTTPS server can serve as a
// provider network mirror. The folder is a filesystem mirror too.
//
//	mirror SHA256SUMS FOLDER
//
// The archives are those that the checksum file lists, and lie beside it.
package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// address is the provider's source address, and so its path in a mirror.
const address = "terraform.local/readiness/readiness"

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: mirror SHA256SUMS FOLDER")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "mirror:", err)
		os.Exit(1)
	}
}

func run(checksums, mirror string, out io.Writer) error {
	release, err := readRelease(checksums)
	if err != nil {
		return err
	}
	dir := filepath.Join(mirror, address)
	if err := add(release, dir); err != nil {
		return err
	}
	all, err := readFolder(dir)
	if err != nil {
		return err
	}
	if err := writeIndexes(all, dir); err != nil {
		return err
	}
	fmt.Fprintf(out, "%s has:\n", dir)
	for _, a := range all {
		fmt.Fprintf(out, "  %s  %-14s %s\n", a.version, a.platform, a.contentHash)
	}
	return nil
}
