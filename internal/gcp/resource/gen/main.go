package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: gen KINDS_FILE READS_FILE")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(kindsFile, readsFile string) error {
	documents, err := readDocuments()
	if err != nil {
		return err
	}
	kinds, kindsErr := generate(documents, writtenRules)
	reads, readsErr := generateTestReads(documents, writtenReads)
	if err := errors.Join(kindsErr, readsErr); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(kindsFile, []byte(kinds), 0o644), os.WriteFile(readsFile, []byte(reads), 0o644))
}
