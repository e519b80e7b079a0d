package check

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes limits each file that is read, and each answer.
const maxBytes = 1 << 20

// ReadFile returns a file's text. A byte order mark is dropped, and UTF-16, which Windows
// PowerShell writes, becomes UTF-8.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil && strings.ContainsAny(path, `{<="`) {
		return "", errors.New("there is no such file; give a file's name, not its text") // which must not be printed
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// readHeaders takes "Name: value" and "@FILE". Its errors give a place and never the text, which
// may be a secret.
func readHeaders(flag string, args []string) (http.Header, error) {
	header := http.Header{}
	for i, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			if !addHeader(header, arg) {
				return nil, fmt.Errorf("%s number %d is not 'Name: value' or @FILE; is a variable in it unset?", flag, i+1)
			}
			continue
		}
		if err := addHeaderFile(header, path); err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
	}
	for _, values := range header {
		if slices.ContainsFunc(values, uniqueTag.MatchString) {
			return nil, fmt.Errorf("%s: {{unique}} works in a body and in a URL, but not in a header", flag)
		}
	}
	// Headers copied from a browser bring these along, but they belong to the connection.
	for _, name := range []string{"Accept-Encoding", "Connection", "Content-Length", "Expect", "Transfer-Encoding"} {
		header.Del(name)
	}
	return header, nil
}

func addHeaderFile(header http.Header, path string) error {
	text, err := ReadFile(path)
	if err != nil {
		return err
	}
	empty := true
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if !addHeader(header, line) {
			return fmt.Errorf("%s:%d: write each header on one line, as Name: value", path, i+1)
		}
		empty = false
	}
	if empty {
		return fmt.Errorf("%s holds no header", path)
	}
	return nil
}

func addHeader(header http.Header, line string) bool {
	line = strings.TrimSpace(line)
	// Quotes come along when a header is pasted from a command line.
	if n := len(line); n > 1 && line[0] == line[n-1] && (line[0] == '\'' || line[0] == '"') {
		line = line[1 : n-1]
	}
	name, value, _ := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if value == "" || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
		return false
	}
	header.Add(name, value)
	return true
}
