package view

import (
	"cmp"

	"github.com/retrylab/retrylab/internal/report"
)

// NoteOn is what may be said of one of a round's lanes: the lesson's role and note if the round
// bears them out, and otherwise only how the lane's customers fared. A spoiled round says nothing.
func NoteOn(lesson report.Lesson, r *report.Report, l *report.Lane) (note report.LaneNote) {
	if Spoiled(r) {
		return note
	}
	if r.BearsOutLesson() {
		note = lesson.Lanes[l.Name]
	}
	note.Note = cmp.Or(note.Note, Summary(*l), "No customer tried to order.")
	return note
}

// meaning tells the lesson's question, a note on each lane, and the takeaway.
func (s *screen) meaning(lesson report.Lesson, r *report.Report) {
	s.heading("What it means", "")
	if lesson.Question != "" {
		s.paragraph(indent+s.paint(faint, "Question: "), plain, lesson.Question)
	}
	for i, l := range r.Lanes {
		note, lead := NoteOn(lesson, r, &r.Lanes[i]), s.name(l.Name, nameWidth(r.Lanes))
		if t, marked := map[report.Role]tone{report.Mistake: bad, report.Remedy: good, report.TradeOff: caution}[note.Role]; marked {
			lead += s.paint(t, padRight(string(note.Role), len(report.TradeOff))) + "  "
		}
		s.paragraph(lead, plain, note.Note)
	}
	if lesson.Takeaway != "" && r.BearsOutLesson() {
		s.paragraph(indent+s.paint(faint, "Remember: "), strong, lesson.Takeaway)
	}
}
