package room

import "testing"

func TestANameMayHaveJoinersButNothingThatIsDrawnAsNothing(t *testing.T) {
	for _, name := range []string{"علی\u200cرضا", "👩\u200d💻", "❤\ufe0f", "क्\u200dष", "Zoe\u0308", "한글", "Table 1"} {
		if err := checkName(name); err != nil {
			t.Errorf("%+q: %v", name, err)
		}
	}
	for _, name := range []string{
		"\u3164", "a\u3164", "\u115f\u1160", "\uffa0", "\u2800", "\U0001d159", "a\u034f", "a\u17b4", "a\u200b", "a\u2060", "a\u00ad", "a\ufeff",
		"\u200d", "\u200c \u200c", "\ufe0f", "\u0301", "a\U000e0041",
	} {
		if checkName(name) == nil {
			t.Errorf("%+q is taken", name)
		}
	}
}

func TestNamesThatLookTheSameAreOneName(t *testing.T) {
	for name, want := range map[string]bool{"zoë b": true, "Zoe\u0308 B": true, "Z\u200doë \u200c B\ufe0f": true, "Ｚoë B": true, "Zoe B": false} {
		if sameName("Zoë B", name) != want {
			t.Errorf("%+q: want %v", name, want)
		}
	}
}
