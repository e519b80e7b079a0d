package check

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/retrylab/retrylab/internal/check/fields"
)

var (
	decimal     = regexp.MustCompile(`^(\d{1,18})(\.\d+)?$`)
	notAnAmount = regexp.MustCompile(`id$|currency|code|type|account|exponent|scale`)
)

// raiseAmount adds 1 to the body's main amount, and returns its path or nil. It goes by name, because
// the result is really written, and any other number might be someone else's account.
func raiseAmount(text string) (raised string, path []string) {
	numbers := slices.DeleteFunc(fields.Leaves(text), func(l fields.Leaf) bool {
		return !decimal.MatchString(l.Value) || strings.Contains(l.Value, uniqueMark)
	})
	for _, word := range []string{"amount", "quantity", "qty", "price", "total"} {
		if l, found := mainNumber(numbers, word); found {
			whole, _, _ := strings.Cut(l.Value, ".")
			n, _ := strconv.ParseUint(whole, 10, 64) // 18 digits fit
			return fields.Field{Value: whole, Offset: l.Offset}.Replace(text, strconv.FormatUint(n+1, 10)), l.Path
		}
	}
	return "", nil
}

// mainNumber chooses among the numbers named with word: the least nested, and of those the one
// named just so. Of a list's items it takes the first. Other ties find nothing.
func mainNumber(numbers []fields.Leaf, word string) (main fields.Leaf, found bool) {
	best := 0
	for _, l := range numbers {
		name, depth := amountName(l)
		if !strings.Contains(name, word) || notAnAmount.MatchString(name) {
			continue
		}
		rank := 2 * depth
		if name != word {
			rank++
		}
		if best == 0 || rank < best {
			main, found, best = l, true, rank
		} else if mainName, _ := amountName(main); rank == best && name != mainName {
			found = false
		}
	}
	return main, found
}

// amountName is a number's name in lower case. One such as amount.value goes by its parent's.
func amountName(l fields.Leaf) (name string, depth int) {
	depth = len(l.Path)
	if depth > 1 && slices.Contains([]string{"value", "units", "cents"}, strings.ToLower(l.Name)) {
		depth--
	}
	return strings.ToLower(l.Path[depth-1]), depth
}
