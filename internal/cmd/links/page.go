package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is what a Markdown file links to, and what a link can point at in it.
type page struct {
	links   []string
	anchors map[string]bool
}

var (
	frontMatter = regexp.MustCompile(`(?s)\A---\r?\n.*?\n---\r?\n`)
	htmlAnchor  = regexp.MustCompile(`<a id="([^"]+)"`)
)

func readPage(path string) (page, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return page{}, err
	}
	source = frontMatter.ReplaceAll(source, nil)
	p := page{anchors: map[string]bool{}}
	for _, match := range htmlAnchor.FindAllSubmatch(source, -1) {
		p.anchors[string(match[1])] = true
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.addHeading(plainText(node, source))
		}
		return ast.WalkContinue, nil
	})
	return p, err
}

// addHeading adds the anchor that GitHub gives a heading. A repeated one gets a number.
func (p page) addHeading(heading string) {
	first := strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		default:
			return -1
		}
	}, heading)
	anchor := first
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprint(first, "-", n)
	}
	p.anchors[anchor] = true
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var joined strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		joined.WriteString(plainText(child, source))
	}
	return joined.String()
}
