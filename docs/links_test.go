package docs

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
)

func TestEveryRelativeLinkAndAnchorResolves(t *testing.T) {
	top, _ := filepath.Glob("../*.md") // fails only for a malformed pattern
	manual, _ := filepath.Glob("*.md")
	checked := 0
	for _, page := range append(top, manual...) {
		links, _ := read(t, page)
		for _, link := range links {
			target, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", page, err)
			}
			if target.IsAbs() {
				continue
			}
			checked++
			file := page
			if target.Path != "" {
				file = filepath.Join(filepath.Dir(page), target.Path)
			}
			if _, err := os.Stat(file); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			} else if _, anchors := read(t, file); target.Fragment != "" && !anchors[target.Fragment] {
				t.Errorf("%s links to %s, but there is no such heading", page, link)
			}
		}
	}
	if checked == 0 {
		t.Error("found no link")
	}
}

// read returns a page's links and the anchors of its headings. Only Markdown has any.
func read(t *testing.T, page string) (links []string, anchors map[string]bool) {
	t.Helper()
	if filepath.Ext(page) != ".md" {
		return nil, nil
	}
	source, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	anchors = map[string]bool{}
	markdown := parser.New(parser.WithExtensions(extension.NewTableParser()), parser.WithAutoHeadingID())
	_ = ast.Walk(markdown.Parse(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, node.Destination.Value(source))
		case *ast.Image:
			links = append(links, node.Destination.Value(source))
		case *ast.Heading:
			id, _ := node.Attribute("id")
			anchors[id.Value(source)] = true
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}
