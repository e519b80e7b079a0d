package room

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxName is in characters.
const MaxName = 24

// NameError is a name that cannot be had.
type NameError string

func (e NameError) Error() string { return string(e) }

// checkName takes a name whose spaces are tidy.
func checkName(name string) error {
	hasShape := func(c rune) bool { return unicode.In(c, unicode.L, unicode.N, unicode.P, unicode.S) }
	switch length := utf8.RuneCountInString(name); {
	case length < 1 || length > MaxName:
		return NameError(fmt.Sprintf("a name has 1 to %d characters", MaxName))
	case !utf8.ValidString(name) || strings.ContainsFunc(name, invisible) || !strings.ContainsFunc(name, hasShape):
		return NameError("a name may have only characters that can be seen")
	default:
		return nil
	}
}

// shapesOthers reports a character that changes how its neighbours are drawn. Persian needs the
// non-joiner, and emoji need the joiner and the variation selectors.
func shapesOthers(c rune) bool {
	return unicode.In(c, unicode.Join_Control, unicode.Variation_Selector)
}

// invisible includes the letters and symbols that are drawn as nothing, such as the Hangul filler.
func invisible(c rune) bool {
	const brailleBlank, objectReplacement, nullNotehead = '\u2800', '\ufffc', '\U0001d159'
	blank := unicode.Is(unicode.Other_Default_Ignorable_Code_Point, c) || c == brailleBlank || c == objectReplacement || c == nullNotehead
	return blank || (!unicode.IsPrint(c) && !shapesOthers(c))
}

// sameName ignores case, how an accent is encoded, and the characters that have no shape of their own.
func sameName(a, b string) bool {
	plain := func(name string) string {
		return tidySpaces(norm.NFKC.String(strings.Map(func(c rune) rune {
			if shapesOthers(c) {
				return -1
			}
			return c
		}, name)))
	}
	return strings.EqualFold(plain(a), plain(b))
}

func tidySpaces(name string) string { return strings.Join(strings.Fields(name), " ") }
