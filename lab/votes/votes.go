// Package votes counts a room's answers to the lessons' questions.
package votes

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// MaxVoters is the most browsers that vote on one question: as many as may watch a page.
const MaxVoters = 1000

// ErrFull refuses a new voter. Those who have voted may still change their answer.
var ErrFull = fmt.Errorf("this question has all the %d votes that it takes", MaxVoters)

// Polls has one poll for each question. The caller bounds the questions and their answers. The zero value
// is ready, and is safe for concurrent use.
type Polls struct {
	mu sync.Mutex
	// answers is by question, and then by voter. A voter's name is hashed, which bounds its size.
	answers map[string]map[[sha256.Size]byte]int
}

// Vote records a voter's answer, counted from 1, in place of any earlier one.
func (p *Polls) Vote(question, voter string, answer int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answers == nil {
		p.answers = map[string]map[[sha256.Size]byte]int{}
	}
	if p.answers[question] == nil {
		p.answers[question] = map[[sha256.Size]byte]int{}
	}
	poll, key := p.answers[question], sha256.Sum256([]byte(voter))
	if poll[key] == 0 && len(poll) >= MaxVoters {
		return ErrFull
	}
	poll[key] = answer
	return nil
}

// Counts has the votes for each of a question's answers. It is nil if nobody has voted.
func (p *Polls) Counts(question string, answers int) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.answers[question]) == 0 {
		return nil
	}
	counts := make([]int, answers)
	for _, answer := range p.answers[question] {
		counts[answer-1]++
	}
	return counts
}

// Voters counts those who have voted on a question.
func (p *Polls) Voters(question string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.answers[question])
}

// Clear forgets the votes on a question.
func (p *Polls) Clear(question string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.answers, question)
}
