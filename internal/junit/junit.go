// Package junit writes results in the JUnit XML format, which CI systems show as tests.
package junit

import (
	"encoding/xml"
	"io"
)

// Outcome is how a case ended.
type Outcome int

const (
	Passed  Outcome = iota
	Failed          // the thing under test is at fault
	Errored         // it could not be judged
	Skipped
)

// A Suite is a named list of cases.
type Suite struct {
	Name  string
	Cases []Case
}

// A Case is one test. Message says why it ended so, and Evidence may add lines to that.
type Case struct {
	Name              string
	Outcome           Outcome
	Message, Evidence string
}

// Error is the suite of a command that ended before it could judge anything.
func Error(name string, err error) Suite {
	return Suite{Name: name, Cases: []Case{{Name: "start", Outcome: Errored, Message: err.Error()}}}
}

// Write writes one document. Any text may be given: a character that XML cannot hold becomes U+FFFD.
func Write(w io.Writer, suites ...Suite) error {
	var document xmlDocument
	for _, suite := range suites {
		s := xmlSuite{Name: suite.Name}
		for _, c := range suite.Cases {
			s.Cases = append(s.Cases, c.element(suite.Name))
			s.add(c.Outcome)
			document.add(c.Outcome)
		}
		document.Suites = append(document.Suites, s)
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

func (c Case) element(suite string) xmlCase {
	text := c.Message // some CI systems show only the attribute, and others only the text
	if c.Evidence != "" {
		text += "\n\n" + c.Evidence
	}
	element, reason := xmlCase{Name: c.Name, Class: suite}, &xmlReason{c.Message, text}
	switch c.Outcome {
	case Passed:
		element.Output = text
	case Failed:
		element.Failure = reason
	case Errored:
		element.Error = reason
	case Skipped:
		element.Skipped = reason
	}
	return element
}

type xmlDocument struct {
	XMLName xml.Name `xml:"testsuites"`
	counts
	Suites []xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	counts
	Cases []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Failure *xmlReason `xml:"failure"`
	Error   *xmlReason `xml:"error"`
	Skipped *xmlReason `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type xmlReason struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skips    int `xml:"skipped,attr"`
}

func (c *counts) add(outcome Outcome) {
	c.Tests++
	switch outcome {
	case Failed:
		c.Failures++
	case Errored:
		c.Errors++
	case Skipped:
		c.Skips++
	}
}
