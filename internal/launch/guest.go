package launch

import (
	"cmp"
	"slices"

	"github.com/retrylab/retrylab/internal/report"
	"github.com/retrylab/retrylab/internal/tracing/traces"
)

// GuestSpotlight returns the waterfalls of one duplicated and one missing reference that the guest
// is blamed for: of each kind, the one with the fewest attempts among those whose traces were kept.
func (sys *System) GuestSpotlight(guest report.Lane) (shown []traces.Shown) {
	wrong := slices.Clone(guest.WrongReferences)
	slices.SortStableFunc(wrong, func(a, b report.Reference) int { return cmp.Compare(a.Attempts, b.Attempts) })
	for _, missing := range []bool{false, true} {
		for _, reference := range wrong {
			if (len(reference.Orders) == 0) != missing || reference.Excused {
				continue
			}
			if waterfall, found := sys.Traces.Reference(reference); found {
				shown = append(shown, traces.Shown{Lane: guest.Name, Intent: reference.Reference, Waterfall: waterfall})
				break
			}
		}
	}
	return shown
}
