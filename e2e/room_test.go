package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/lab/room"
)

const formType = "application/x-www-form-urlencoded"

// attendee is someone who has joined a lab, and uses what their page gives them.
type attendee struct {
	caller
	lab                *runningLab
	name, cookie, page string
}

type boardRow struct {
	ID, Name                                     string
	Placed, Missing, Duplicates, Attempts, Level int
	Passed                                       bool
}

// startRoom shares a lab whose guests meet yaml.
func startRoom(t *testing.T, yaml string, flags ...string) *runningLab {
	t.Helper()
	return startLab(t, gentle, append(flags, "--share", "--guest-scenario", writeFile(t, "task.yaml", yaml))...)
}

func (l *runningLab) join(name string) attendee {
	l.t.Helper()
	response, err := staying().PostForm(l.url+"/join", url.Values{"name": {name}})
	if err != nil || response.Body.Close() != nil || len(response.Cookies()) != 1 {
		l.t.Fatalf("joining as %q: %v %+v", name, err, response)
	}
	a := attendee{lab: l, name: name, cookie: response.Cookies()[0].Name + "=" + response.Cookies()[0].Value}
	a.page = a.open(http.StatusOK, "GET /join")
	a.caller = gatewayOf(l.t, a.code("starter-curl"))
	return a
}

// gatewayOf calls what the curl starter does.
func gatewayOf(t testing.TB, starter string) caller {
	found := regexp.MustCompile(`url='(.*)'\ntoken='(.*)'`).FindStringSubmatch(starter)
	return caller{t, found[1], found[2], &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (a attendee) open(status int, route string) string {
	a.lab.t.Helper()
	return a.lab.want(status, route, "", "Cookie", a.cookie)
}

func (a attendee) code(id string) string {
	return html.UnescapeString(regexp.MustCompile(`(?s)<code id="` + id + `">(.*?)</code>`).FindStringSubmatch(a.page)[1])
}

// send makes two attempts for each of the references 1 to count.
func (c caller) send(count int, key func(reference, attempt int) string) {
	for reference := 1; reference <= count; reference++ {
		for attempt := range 2 {
			_, _ = c.try(shop.PlaceOrder, orderFor(reference), shop.HeaderKey, key(reference, attempt))
		}
	}
}

func sameKey(reference, _ int) string { return "order-" + strconv.Itoa(reference) }
func freshKey(reference, attempt int) string {
	return sameKey(reference, 0) + "-<i>" + strconv.Itoa(attempt)
}

func (l *runningLab) board() (rows []boardRow) {
	l.t.Helper()
	if err := json.Unmarshal([]byte(l.want(http.StatusOK, "GET /api/room", "")), &rows); err != nil {
		l.t.Fatal(err)
	}
	return rows
}

func (a attendee) await(what string, holds func(boardRow) bool) (found boardRow) {
	a.t.Helper()
	eventually(a.t, a.name+": "+what, func() bool {
		return slices.ContainsFunc(a.lab.board(), func(row boardRow) bool { found = row; return row.Name == a.name && holds(row) })
	})
	return found
}

func TestEachGuestOfARoomHasALedgerTracesAndARestartOfItsOwn(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, resetFirst)
	right, wrong := lab.join("right"), lab.join(`<i>"wrong"`)
	right.send(5, sameKey)
	wrong.send(4, freshKey)
	right.await("it passes", func(r boardRow) bool { return r.Passed && r.Placed == 5 && r.Attempts == 10 })
	wrong.await("it fails", func(r boardRow) bool {
		return !r.Passed && r.Placed == 4 && r.Missing == 1 && r.Duplicates == 4 && r.Attempts == 8
	})
	var traces string
	eventually(t, "both attempts are drawn", func() bool {
		traces = wrong.open(http.StatusOK, "GET /join/references/1")
		return strings.Contains(traces, "attempt 1 at gateway") && strings.Contains(traces, "attempt 2 at gateway")
	})
	wantText(t, traces, "has 2 orders", "with a new key", "order-1-&lt;i&gt;1")
	onScreen := "GET /room/guests/" + lab.board()[1].ID
	wrong.open(http.StatusForbidden, onScreen)
	traces += lab.want(http.StatusOK, onScreen, "", "Authorization", "Bearer "+lab.key)
	wantText(t, traces, "</bdi>: reference 1 has 2 orders")
	board := lab.awaitPage("/room", "1 of 2 guests passed")
	if everything := traces + board + wrong.open(http.StatusOK, "GET /join"); strings.Contains(everything, `<i>`) {
		t.Errorf("a name or a key became markup:\n%s", everything)
	}
	if strings.Contains(board+lab.want(http.StatusOK, "GET /api/room", ""), right.token) {
		t.Error("the board shows a token")
	}
	theirs := decode[shop.OrderPage](t, right.call(shop.ListOrders, ""), http.StatusOK).Orders[0].ID.String()
	wantProblem(t, wrong.call("GET /orders/"+theirs, ""), http.StatusNotFound, shop.NotFound, theirs)

	wrong.open(http.StatusNoContent, "POST /join/again")
	if wrong.ledger().Orders != 0 || right.ledger().Orders != 5 {
		t.Errorf("after starting again: %+v, and the other's %+v", wrong.ledger(), right.ledger())
	}
	wrong.send(5, func(reference, _ int) string { return freshKey(reference, 0) }) // keys that it has used before
	wrong.await("it passes under the same token", func(r boardRow) bool { return r.Passed && r.Attempts == 10 })

	round := lab.awaitRound("the presenter's lanes play on", func(r report.Report) bool { return r.Passed })
	if lane := round.Lanes[1]; len(round.Lanes) != 2 || lane.Orders != lane.Intents {
		t.Errorf("%+v", round)
	}
}

func TestOnlyThePresenterRemovesAGuestOrChangesTheLab(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried)
	guest, other := lab.join("guest"), lab.join("other")
	id := lab.board()[1].ID
	for _, route := range []string{"POST /room/remove/" + id, "POST /room/remove", "PUT /api/scenario", "POST /do/pause"} {
		lab.want(http.StatusForbidden, route, gentle, "Cookie", guest.cookie, "Authorization", "Bearer "+guest.token)
	}
	for _, route := range []string{"PUT /round", "GET /round", "POST /round/seal", "DELETE /round"} {
		wantProblem(t, guest.call(route, ""), http.StatusForbidden, shop.Forbidden, "load generator")
	}
	cookieName, _, _ := strings.Cut(guest.cookie, "=")
	lab.want(http.StatusForbidden, "POST /join/again", "", "Cookie", cookieName+"="+id)

	other.send(1, sameKey)
	lab.do("/room/remove/" + id)
	wantProblem(t, other.place("2", orderFor(2)), http.StatusServiceUnavailable, shop.Unavailable, "over")
	other.open(http.StatusForbidden, "POST /join/again")
	if rows := lab.board(); len(rows) != 1 || rows[0].Name != "guest" || other.ledger().Orders != 0 {
		t.Errorf("%+v", rows)
	}
}

// follow opens the stream of a guest's page, and returns a function that reads it until it has text.
func (a attendee) follow() (await func(text string)) {
	request, _ := http.NewRequest(http.MethodGet, a.lab.url+"/join/live", nil)
	request.Header.Set("Cookie", a.cookie)
	response, err := staying().Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		a.t.Fatalf("%+v, %v", response, err)
	}
	a.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(text string) {
		a.t.Helper()
		for !strings.Contains(lines.Text(), text) {
			if !lines.Scan() {
				a.t.Fatalf("the stream ended without %q: %v", text, lines.Err())
			}
		}
	}
}

func TestAGuestIsToldThatItsSeatHasEndedWhetherOrNotItWasWatching(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried)
	guest := lab.join("guest")
	await := guest.follow()
	await("Waiting for your first order")
	lab.do("/room/remove")
	await("Your seat has ended")
	guest.follow()("Your seat has ended")
}

func TestARequestWithoutATokenLeavesNoSpanInTheLabsTraces(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried, "--jaeger", "http://127.0.0.1:1") // only for links, which have the traces' ids
	round := lab.awaitRoundAfter(0)
	lab.do("/do/pause")
	path := fmt.Sprintf("/traces?round=%d&lane=same-key&show=intents&all", round.Round)
	id := regexp.MustCompile(`/trace/(\w+)`).FindStringSubmatch(lab.awaitPage(path, "Open in Jaeger"))[1]

	guest := lab.join("guest")
	stranger := caller{t, guest.url, "", guest.client}
	answer := stranger.call(shop.GetLedger, "", "traceparent", "00-"+id+"-b7ad6b7169203331-01")
	wantProblem(t, answer, http.StatusUnauthorized, shop.Unauthorized, "Bearer")
	guest.send(1, sameKey) // the gateway's spans come in order, so these follow the stranger's
	eventually(t, "the guest's attempts are drawn", func() bool {
		return strings.Contains(guest.open(http.StatusOK, "GET /join/references/1"), "attempt 2 at gateway")
	})
	if page := lab.want(http.StatusOK, "GET "+path, ""); !strings.Contains(page, id) || strings.Contains(page, shop.GetLedger) {
		t.Errorf("the presenter's trace is gone, or has the stranger's request:\n%s", page)
	}
}

func TestAGuestOfARoomIsHeldToItsAllowance(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried) // five references, and so 100 requests
	greedy, other := lab.join("greedy"), lab.join("other")
	wantProblem(t, greedy.place("big", strings.Repeat(" ", 1024)+orderFor(1)), http.StatusRequestEntityTooLarge, shop.TooLarge, "1024")
	for range 99 {
		decode[shop.Ledger](t, greedy.call(shop.GetLedger, ""), http.StatusOK)
	}
	wantProblem(t, greedy.place("1", orderFor(1)), http.StatusForbidden, shop.Forbidden, "all 100 requests")
	decode[shop.Order](t, other.place("1", orderFor(1)), http.StatusCreated)
	greedy.open(http.StatusNoContent, "POST /join/again")
	decode[shop.Order](t, greedy.place("1", orderFor(1)), http.StatusCreated)
}

func TestARoomRefusesBadNamesAndGuestsBeyondItsSeats(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried, "--public-gateway", "http://127.0.0.1:28080")
	lab.do("/do/pause")
	if url := lab.join("Taken").url; url != "http://127.0.0.1:28080" {
		t.Errorf("the starter calls %s", url)
	}
	refused := func(status int, name, why string) {
		t.Helper()
		wantText(t, lab.want(status, "POST /join", url.Values{"name": {name}}.Encode(), "Content-Type", formType), why)
	}
	for name, why := range map[string]string{
		" ": "1 to 24", strings.Repeat("é", 25): "1 to 24", strings.Repeat("x", 5000): "1 to 24",
		"a\x1b[2J": "can be seen", "a\u202eb": "can be seen", "\xff": "can be seen", "\u3164": "can be seen", " taken ": "has that name",
	} {
		refused(http.StatusUnprocessableEntity, name, why)
	}
	for i := 1; i < room.MaxGuests; i++ {
		lab.want(http.StatusSeeOther, "POST /join", "name="+strconv.Itoa(i), "Content-Type", formType)
	}
	refused(http.StatusServiceUnavailable, "late", "the room is full")
	lab.do("/room/remove")
	lab.join("late")
}

func TestARoomRefusesATaskThatGuestsCannotPlay(t *testing.T) {
	t.Parallel()
	for task, why := range map[string]string{"crash-window": "has a crash", "retry-storm": "at most 100 references"} {
		ended := retrylab(t, append(freePorts(), "--guest-scenario", task)...)
		if ended.status != 2 {
			t.Errorf("%s: exit status %d", task, ended.status)
		}
		wantText(t, ended.stderr, "--guest-scenario", why)
	}
}

func TestAGuestOfARoomIsJudgedOnWhatItSentAndOnTheTasksRules(t *testing.T) {
	t.Parallel()
	lab := startRoom(t, unhurried+"guest: {expect: [attempts <= 5]}\n")
	guest := lab.join("insistent")
	for range 8 {
		guest.send(1, sameKey)
	}
	guest.send(5, sameKey)
	if row := guest.await("all is counted", func(r boardRow) bool { return r.Attempts == 26 && r.Placed == 5 }); row.Passed {
		t.Errorf("%+v", row)
	}
	eventually(t, "its page says why", func() bool {
		page := guest.open(http.StatusOK, "GET /join")
		return strings.Contains(page, "hammering: 1.") && strings.Contains(page, "attempts = 26") && strings.Contains(page, "Not tested:")
	})
}
