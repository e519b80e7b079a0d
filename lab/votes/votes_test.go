package votes

import (
	"errors"
	"slices"
	"strconv"
	"testing"
)

func TestAVoterHasOneVoteOnEachQuestionAndVotersAreBounded(t *testing.T) {
	t.Parallel()
	var polls Polls
	vote := func(question, voter string, answer int, want error) {
		t.Helper()
		if err := polls.Vote(question, voter, answer); !errors.Is(err, want) {
			t.Fatalf("%s on %s: %v, want %v", voter, question, err, want)
		}
	}
	for voter := range MaxVoters {
		vote("first", strconv.Itoa(voter), 1, nil)
	}
	vote("first", "late", 2, ErrFull)
	vote("first", "7", 3, nil)
	vote("second", "late", 2, nil)
	if counts := polls.Counts("first", 3); !slices.Equal(counts, []int{MaxVoters - 1, 0, 1}) {
		t.Errorf("counts = %v", counts)
	}
	polls.Clear("first")
	if first, second := polls.Counts("first", 3), polls.Counts("second", 2); first != nil || !slices.Equal(second, []int{0, 1}) {
		t.Errorf("after clearing the first: %v and %v", first, second)
	}
}
