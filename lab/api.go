package lab

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

// problem is a refusal in the form of RFC 9457.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Line is that of the scenario's text, if one is to blame.
	Line   int    `json:"line,omitzero"`
	Remedy string `json:"remedy"`
}

func (p problem) write(w http.ResponseWriter) {
	p.Title = http.StatusText(p.Status)
	answer := shop.JSON(p.Status, p)
	answer.ContentType = "application/problem+json"
	answer.Write(w)
}

func refuse(w http.ResponseWriter, status int, detail, remedy string) {
	problem{Status: status, Detail: detail, Remedy: remedy}.write(w)
}

func problemOf(bad *scenario.Error) problem {
	return problem{Status: http.StatusUnprocessableEntity, Detail: bad.Message, Line: bad.Line, Remedy: bad.Remedy}
}

// answerChange answers a request for a change: with 204, or with the reason that it failed.
func answerChange(w http.ResponseWriter, err error) {
	if bad, ok := errors.AsType[*scenario.Error](err); ok {
		problemOf(bad).write(w)
	} else if err != nil {
		refuse(w, http.StatusConflict, err.Error(), "")
	} else {
		w.WriteHeader(http.StatusNoContent)
	}
}

func (l *Lab) getReport(w http.ResponseWriter, r *http.Request) {
	round, missing, remedy := l.player.Latest(), "no round has been audited yet", "Ask again in a few seconds."
	if r.URL.Query().Has("round") {
		number, _ := strconv.Atoi(r.URL.Query().Get("round")) // no round has the number 0
		round, missing, remedy = l.player.Round(number), "that round is not audited yet, or no longer kept", "Leave round out to get the latest."
	}
	if round == nil {
		refuse(w, http.StatusNotFound, missing, remedy)
		return
	}
	shop.JSON(http.StatusOK, round.Report).Write(w)
}

func (l *Lab) getScenario(w http.ResponseWriter, _ *http.Request) {
	s := l.player.State().Scenario
	w.Header().Set("Content-Disposition", `attachment; filename="`+s.Name+`.yaml"`)
	shop.Answer{Status: http.StatusOK, ContentType: "application/yaml", Body: s.Source}.Write(w)
}

func (l *Lab) putScenario(w http.ResponseWriter, r *http.Request) {
	answerChange(w, l.replace(r.Body))
}

func (l *Lab) replace(body io.Reader) error {
	// One byte past the limit lets the parser say that it was passed.
	source, err := io.ReadAll(io.LimitReader(body, scenario.MaxBytes+1))
	if err != nil {
		return &scenario.Error{Message: "the scenario did not arrive whole: " + err.Error(), Remedy: "Send it again."}
	}
	return l.player.Edit(func(now *scenario.Scenario) (*scenario.Scenario, error) { return l.parse(now, source) })
}

// parse reads a scenario that came over HTTP, which must not choose where load goes.
func (l *Lab) parse(now *scenario.Scenario, source []byte) (*scenario.Scenario, error) {
	// Text with no name keeps a name that came from a file, but does not take that of the lesson before it.
	name := "scenario"
	if !now.HasName {
		name = now.Name
	}
	options := scenario.Options{Live: true}
	for _, own := range l.Scenario.Lanes {
		options.KnownVia = append(options.KnownVia, own.Settings.Client.Via)
	}
	return scenario.Parse(name+".yaml", source, options)
}
