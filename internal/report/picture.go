package report

// Picture names a way to draw a round.
type Picture string

const (
	SequencePicture  Picture = "sequence"
	CustomersPicture Picture = "customers"
	AttemptsPicture  Picture = "attempts"
	CallsPicture     Picture = "calls"
	QueuePicture     Picture = "queue"
)

// Pictures lists every picture.
func Pictures() []Picture {
	return []Picture{SequencePicture, CustomersPicture, AttemptsPicture, CallsPicture, QueuePicture}
}
