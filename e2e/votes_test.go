package e2e

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

const lostResponseQuestion = "/lessons/lost-response?step=question"

func TestABrowserHasOneVoteWhileTheQuestionIsAskedAndChangesNothingElse(t *testing.T) {
	t.Parallel()
	lab := startLab(t, gentle, "--share")
	lab.do("/do/pause")
	phone := func() string {
		response, err := staying().Get(lab.url + lostResponseQuestion)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.Cookies()[0].Name + "=" + response.Cookies()[0].Value
	}
	vote := func(status int, cookie, answer string) {
		t.Helper()
		lab.want(status, "POST /vote?lesson=lost-response&answer="+answer, "", "Cookie", cookie)
	}
	wantVotes := func(want string) {
		t.Helper()
		page, counts := lab.want(http.StatusOK, "GET /lessons/lost-response?step=answer", "", "Authorization", "Bearer "+lab.key), ""
		for _, found := range regexp.MustCompile(`<meter value="(\d+)"`).FindAllStringSubmatch(page, 2) {
			counts += " " + found[1]
		}
		if strings.TrimSpace(counts) != want {
			t.Errorf("the first two answers have the votes %q, want %q", counts, want)
		}
	}
	one, other := phone(), phone()
	vote(http.StatusConflict, one, "1")
	lab.do("/course/present?path=" + url.QueryEscape(lostResponseQuestion))
	for _, answer := range []string{"1", "1", "2"} {
		vote(http.StatusNoContent, one, answer)
	}
	vote(http.StatusNoContent, other, "2")
	vote(http.StatusForbidden, "", "1")
	for _, answer := range []string{"0", "-1", "99", "x", ""} {
		vote(http.StatusUnprocessableEntity, one, answer)
	}
	lab.want(http.StatusNotFound, "POST /vote?lesson=what&answer=1", "", "Cookie", one)
	for _, path := range []string{"/vote/clear?lesson=lost-response", "/lessons/lost-response/play", "/course/present?path=/", "/mystery", "/do/play"} {
		lab.want(http.StatusForbidden, "POST "+path, "", "Cookie", one)
	}
	if page := lab.want(http.StatusOK, "GET "+lostResponseQuestion, "", "Cookie", one); strings.Contains(page, "<meter") {
		t.Error("the question shows how the room has voted")
	}
	lab.do("/lessons/lost-response/play")
	vote(http.StatusConflict, one, "1")
	wantVotes("0 2")
	lab.do("/vote/clear?lesson=lost-response")
	wantVotes("")
}
