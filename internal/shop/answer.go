package shop

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net/http"
	"strconv"
)

// Answer is a whole response. Handlers return one, so that a fault can drop, cut or drip it and
// the gateway can pass it on only once it has all of it.
type Answer struct {
	Status      int
	ContentType string
	Location    string
	RetryAfter  string
	Replayed    bool
	Body        []byte
}

// JSON makes an answer from a value that always encodes.
func JSON[T any](status int, value T) Answer {
	body, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsonv1.FormatDurationAsNano(true))
	if err != nil {
		panic(fmt.Sprintf("shop: encoding %T: %v", value, err))
	}
	return Answer{Status: status, ContentType: "application/json", Body: append(body, '\n')}
}

// Stored is the answer to a POST that created value or replayed it.
func Stored[T Order | Charge](outcome Outcome, value T) Answer {
	if outcome == Created {
		return JSON(http.StatusCreated, value)
	}
	answer := JSON(http.StatusOK, value)
	answer.Replayed = true
	return answer
}

// AnswerOf keeps the parts of a response that the API defines.
func AnswerOf(response *http.Response, body []byte) Answer {
	return Answer{
		Status:      response.StatusCode,
		ContentType: response.Header.Get("Content-Type"),
		Location:    response.Header.Get("Location"),
		RetryAfter:  response.Header.Get("Retry-After"),
		Replayed:    response.Header.Get(HeaderReplayed) == "true",
		Body:        body,
	}
}

// OK reports a 2xx status.
func (a Answer) OK() bool { return a.Status/100 == 2 }

// Accepted reports a success that names no order, since none is committed yet.
func (a Answer) Accepted() bool { return a.Status == http.StatusAccepted }

// Outcome says what any other 2xx answer did.
func (a Answer) Outcome() Outcome {
	if a.Replayed {
		return Replayed
	}
	return Created
}

// Problem reads a refusal. A body that is no problem document, such as a proxy's own page, gives
// a problem with a status and no code.
func (a Answer) Problem() *Problem {
	var problem Problem
	_ = json.Unmarshal(a.Body, &problem)
	problem.Status = a.Status
	return &problem
}

// Meaning says what a refusal tells its caller. An answer that the API does not define is doubtful.
func (a Answer) Meaning() Meaning {
	if a.Status != http.StatusConflict {
		return lookup(a.Status, "").Meaning
	}
	code := a.Problem().Code
	if row := lookup(a.Status, code); row.code == code {
		return row.Meaning
	}
	return Meaning{Doubtful: true}
}

// WriteHeader sends the status and headers, with the length of the whole body.
func (a Answer) WriteHeader(w http.ResponseWriter) {
	set := func(name, value string) {
		if value != "" {
			w.Header().Set(name, value)
		}
	}
	set("Content-Type", a.ContentType)
	set("Content-Length", strconv.Itoa(len(a.Body)))
	set("Location", a.Location)
	set("Retry-After", a.RetryAfter)
	if a.Replayed {
		set(HeaderReplayed, "true")
	}
	if a.Status == http.StatusUnauthorized {
		set("Www-Authenticate", "Bearer")
	}
	w.WriteHeader(a.Status)
}

// Write sends the answer.
func (a Answer) Write(w http.ResponseWriter) {
	a.WriteHeader(w)
	_, _ = w.Write(a.Body) // a caller that has left cannot be told
}
