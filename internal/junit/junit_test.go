package junit

import (
	"bytes"
	"encoding/xml"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEachOutcomeHasItsElementAndItsCount(t *testing.T) {
	var got strings.Builder
	err := Write(&got, Suite{Name: "shop", Cases: []Case{
		{Name: "a"},
		{Name: "b", Message: "Fine."},
		{Name: "c", Outcome: Failed, Message: "Twice.", Evidence: "curl"},
		{Name: "d", Outcome: Skipped, Message: "No input."},
	}}, Error("bank", errors.New("refused")))
	want := xml.Header + `<testsuites tests="5" failures="1" errors="1" skipped="1">
  <testsuite name="shop" tests="4" failures="1" errors="0" skipped="1">
    <testcase name="a" classname="shop"></testcase>
    <testcase name="b" classname="shop">
      <system-out>Fine.</system-out>
    </testcase>
    <testcase name="c" classname="shop">
      <failure message="Twice.">Twice.&#xA;&#xA;curl</failure>
    </testcase>
    <testcase name="d" classname="shop">
      <skipped message="No input.">No input.</skipped>
    </testcase>
  </testsuite>
  <testsuite name="bank" tests="1" failures="0" errors="1" skipped="0">
    <testcase name="start" classname="bank">
      <error message="refused">refused</error>
    </testcase>
  </testsuite>
</testsuites>
`
	if err != nil || got.String() != want {
		t.Errorf("%v\n%s", err, &got)
	}
}

func TestAnyTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<", "]]>", "&amp;", `"`, "'", "</failure>", "<!--", "\n", "\r", "宽", "\x00", "\x1b", "\xff"})
	forbidden := strings.NewReplacer("\x00", "\ufffd", "\x1b", "\ufffd", "\xff", "\ufffd")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		var written bytes.Buffer
		var read xmlDocument
		err := Write(&written, Suite{Name: text, Cases: []Case{{Name: text, Outcome: Failed, Message: text}}})
		if err := errors.Join(err, xml.Unmarshal(written.Bytes(), &read)); err != nil {
			t.Fatal(err)
		}
		c := read.Suites[0].Cases[0]
		for _, got := range []string{read.Suites[0].Name, c.Name, c.Class, c.Failure.Message, c.Failure.Text} {
			if got != forbidden.Replace(text) {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}
