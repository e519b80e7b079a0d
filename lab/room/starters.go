package room

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/retrylab/retrylab/loadgen"
)

//go:embed starters
var starters embed.FS

// Starter is a client to paste and improve. It sends each order once.
type Starter struct{ Language, Code string }

// plainURL holds nothing that could end a quoted string in any starter.
var plainURL = regexp.MustCompile(`^[\w.:/\[\]%~-]+$`)

// Starters returns the guest's, for the gateway at url.
func (p *Progress) Starters(url string) ([]Starter, error) {
	if !plainURL.MatchString(url) {
		return nil, fmt.Errorf("the gateway's address %q cannot be put in a script", url)
	}
	templates, err := template.ParseFS(starters, "starters/*.tmpl")
	if err != nil {
		return nil, err
	}
	values := struct {
		*loadgen.Guest
		URL string
	}{p.Guest, url}
	var all []Starter
	for _, language := range []string{"curl", "PowerShell", "Python"} {
		var code strings.Builder
		if err := templates.ExecuteTemplate(&code, language+".tmpl", values); err != nil {
			return nil, err
		}
		all = append(all, Starter{language, code.String()})
	}
	return all, nil
}
