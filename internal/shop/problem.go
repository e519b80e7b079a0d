package shop

import "net/http"

// Code names a problem.
type Code string

const (
	KeyReused      Code = "key-reused"
	InProgress     Code = "in-progress"
	BadJSON        Code = "bad-json"
	KeyMissing     Code = "key-missing"
	KeyInvalid     Code = "key-invalid"
	BadRequest     Code = "bad-request"
	Unauthorized   Code = "unauthorized"
	WrongTenant    Code = "wrong-tenant"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not-found"
	BadMethod      Code = "bad-method"
	TooLarge       Code = "too-large"
	InvalidOrder   Code = "invalid-order"
	Overloaded     Code = "overloaded"
	Unavailable    Code = "unavailable"
	Internal       Code = "internal"
	BadUpstream    Code = "bad-upstream"
	PaymentPending Code = "payment-pending"
	Timeout        Code = "timeout"
	// Injected marks the answer of a status fault whose status has no code of its own.
	Injected Code = "injected"
)

// Meaning is what a refusal tells its caller.
type Meaning struct {
	Doubtful  bool // the request may have had an effect
	Transient bool // the same request may fare better later
}

type codeRow struct {
	code   Code
	status int
	Meaning
}

// codeTable lists the usual code of each status first.
func codeTable() []codeRow {
	final, later, doubt := Meaning{}, Meaning{Transient: true}, Meaning{Doubtful: true, Transient: true}
	// The API answers no POST with 404 or 405, so from a POST they prove nothing.
	foreign := Meaning{Doubtful: true}
	return []codeRow{
		{BadRequest, http.StatusBadRequest, final},
		{BadJSON, http.StatusBadRequest, final},
		{KeyMissing, http.StatusBadRequest, final},
		{KeyInvalid, http.StatusBadRequest, final},
		{Unauthorized, http.StatusUnauthorized, final},
		{WrongTenant, http.StatusForbidden, final},
		{Forbidden, http.StatusForbidden, final},
		{NotFound, http.StatusNotFound, foreign},
		{BadMethod, http.StatusMethodNotAllowed, foreign},
		{KeyReused, http.StatusConflict, final},
		{InProgress, http.StatusConflict, doubt},
		{TooLarge, http.StatusRequestEntityTooLarge, final},
		{InvalidOrder, http.StatusUnprocessableEntity, final},
		{Overloaded, http.StatusTooManyRequests, later},
		{Internal, http.StatusInternalServerError, doubt},
		{BadUpstream, http.StatusBadGateway, doubt},
		{PaymentPending, http.StatusBadGateway, doubt},
		{Unavailable, http.StatusServiceUnavailable, later},
		{Timeout, http.StatusGatewayTimeout, doubt},
	}
}

// lookup finds the row of a status and code, else the status's usual row.
func lookup(status int, code Code) codeRow {
	found := codeRow{Injected, status, Meaning{Doubtful: true}}
	for _, row := range codeTable() {
		if row.status == status && (row.code == code || found.code == Injected) {
			found = row
		}
	}
	return found
}

// Problem is an RFC 9457 problem document.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

// Problem makes the problem of this code.
func (c Code) Problem(detail string) *Problem {
	problem := &Problem{Code: c, Detail: detail}
	for _, row := range codeTable() {
		if row.code == c {
			problem.Status, problem.Title = row.status, http.StatusText(row.status)
		}
	}
	return problem
}

// StatusProblem makes the usual problem of a status.
func StatusProblem(status int, detail string) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: lookup(status, "").code, Detail: detail}
}

func (p *Problem) Error() string { return string(p.Code) + ": " + p.Detail }

// Answer makes the answer that carries the problem.
func (p *Problem) Answer() Answer {
	answer := JSON(p.Status, p)
	answer.ContentType = "application/problem+json"
	return answer
}
