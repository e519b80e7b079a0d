package report

// Plan is what a page can show of a scenario before any round.
type Plan struct {
	Name, Title string
	Story       string // Markdown
	// Figures are those to show large in each lane. Without any, the page chooses.
	Figures []Name
	Lesson  Lesson
	// Lanes have only their names and settings.
	Lanes []Lane
}
