package check

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	decimal     = regexp.MustCompile(`^(\d{1,18})(\.\d+)?$`)
	notAnAmount = regexp.MustCompile(`id$|currency|code|type|account|exponent|scale`)
)

// raiseAmount adds 1 to the body's main amount, or returns nil. It goes by name, because the result
// is really written, and any other number might be someone else's account.
func raiseAmount(text string) *body {
	numbers := slices.DeleteFunc(leaves(text), func(l leaf) bool {
		return !decimal.MatchString(l.value) || strings.Contains(l.value, uniqueMark)
	})
	for _, word := range []string{"amount", "quantity", "qty", "price", "total"} {
		if l, found := mainNumber(numbers, word); found {
			whole, _, _ := strings.Cut(l.value, ".")
			n, _ := strconv.ParseUint(whole, 10, 64) // 18 digits fit
			raised := field{value: whole, offset: l.offset}.replace(text, strconv.FormatUint(n+1, 10))
			return &body{name: fmt.Sprintf("the body with %.60q raised by 1", strings.Join(l.path, ".")), text: raised}
		}
	}
	return nil
}

// mainNumber chooses among the numbers named with word: the least nested, and of those the one
// named just so. Of a list's items it takes the first. Other ties find nothing.
func mainNumber(numbers []leaf, word string) (main leaf, found bool) {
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
func amountName(l leaf) (name string, depth int) {
	depth = len(l.path)
	if depth > 1 && slices.Contains([]string{"value", "units", "cents"}, strings.ToLower(l.name())) {
		depth--
	}
	return strings.ToLower(l.path[depth-1]), depth
}
