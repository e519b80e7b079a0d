package check

import "github.com/retrylab/retrylab/internal/proxy"

// ChooseCalls picks the calls to probe among the different ones that a program made, and that fit
// any --match. Without that flag they are its writes, or else its reads. A sign-in counts only
// if there is nothing else, and the notes name each that is left out.
func ChooseCalls(made []proxy.Route, matches proxy.Matches) (chosen []proxy.Route, notes []string) {
	if len(matches) > 0 || len(made) == 0 {
		return made, nil
	}
	var reads []proxy.Route
	for _, call := range made {
		switch {
		case call.SignsIn():
			notes = append(notes, call.String()+" looks like a sign-in, and was not probed. Name it with --match to probe it.")
		case call.Writes():
			chosen = append(chosen, call)
		default:
			reads = append(reads, call)
		}
	}
	switch {
	case len(chosen) > 0:
		return chosen, notes
	case len(reads) > 0:
		return reads, notes
	default:
		return made[:1], notes[1:]
	}
}
