// Command links fails if a relative link in a Markdown file leads to no file, or to no heading in it.
// It does not follow links to other sites.
//
//	links FILE_OR_FOLDER...
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(roots []string) error {
	files, err := markdownFiles(roots)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return errors.New("found no Markdown file to check")
	}
	var broken []error
	for _, file := range files {
		p, err := readPage(file)
		if err != nil {
			return err
		}
		for _, link := range p.links {
			if err := follow(file, link); err != nil {
				broken = append(broken, fmt.Errorf("%s: the link to %s is broken: %w", file, link, err))
			}
		}
	}
	return errors.Join(broken...)
}

func markdownFiles(roots []string) (files []string, err error) {
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case filepath.Ext(path) == ".md":
				files = append(files, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func follow(from, link string) error {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err
	}
	target := from
	if address.Path != "" {
		target = filepath.Join(filepath.Dir(from), address.Path)
	}
	if address.Fragment == "" || filepath.Ext(target) != ".md" {
		_, err := os.Stat(target)
		return err
	}
	p, err := readPage(target)
	if err == nil && !p.anchors[address.Fragment] {
		return errors.New("the page has no such heading")
	}
	return err
}
