package lab

import (
	"crypto/rand"
	"net/http"
	"strconv"

	"github.com/retrylab/retrylab/lab/course"
)

// admitVoter gives a browser that sees a question the cookie under which it votes. The vote itself
// does not, or a browser that keeps no cookie would be a new voter each time.
func admitVoter(w http.ResponseWriter, r *http.Request) {
	if voterOf(r) == "" {
		http.SetCookie(w, newCookie(r, "voter", rand.Text()))
	}
}

func voterOf(r *http.Request) string { return cookieValue(r, "voter") }

// vote takes an answer to the question that the presenter shows.
func (l *Lab) vote(w http.ResponseWriter, r *http.Request) {
	entry, found := l.course.Find(r.URL.Query().Get("lesson"))
	answer, _ := strconv.Atoi(r.URL.Query().Get("answer")) // no answer has the number 0
	switch {
	case !found:
		refuseLesson(w)
	case answer < 1 || answer > len(entry.Lesson.Answers):
		refuse(w, http.StatusUnprocessableEntity, "the question has no such answer", "Choose one on its page.")
	case voterOf(r) == "":
		refuse(w, http.StatusForbidden, "a vote needs a cookie", "Allow cookies for this page, and load it again.")
	case l.course.Presented() != course.Screen{Lesson: entry.ID, Step: course.Question}:
		refuse(w, http.StatusConflict, "the presenter is not asking this question now", "Vote while it is on the screen.")
	default:
		err := l.polls.Vote(entry.ID, voterOf(r), answer)
		l.publishCourse()
		answerChange(w, err)
	}
}

func (l *Lab) clearVotes(w http.ResponseWriter, r *http.Request) {
	l.polls.Clear(r.URL.Query().Get("lesson"))
	l.publishCourse()
	w.WriteHeader(http.StatusNoContent)
}
