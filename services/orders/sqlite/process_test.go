package sqlite

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/retrylab/retrylab/internal/fault"
	"github.com/retrylab/retrylab/internal/shop"
	"github.com/retrylab/retrylab/services/orders/storetest"
)

const childDatabase = "STORE_TEST_DATABASE"

// TestChild is the other process of the tests below. After a first line on its input it opens the
// database; then it places an order for each line "KEY [HALT]", and prints "KEY OUTCOME ID".
func TestChild(t *testing.T) {
	path := os.Getenv(childDatabase)
	if path == "" {
		t.Skip("runs only as another test's child")
	}
	lines := bufio.NewScanner(os.Stdin)
	fmt.Println("started")
	lines.Scan()
	db := opened(t, path)
	var placing sync.WaitGroup
	places := make(chan struct{}, 16)
	for lines.Scan() {
		key, halt, _ := strings.Cut(lines.Text(), " ")
		places <- struct{}{}
		placing.Go(func() {
			defer func() { <-places }()
			p := storetest.Placement("acme", key)
			p.Draft.Reference, p.HaltAt = key, fault.Point(halt)
			if placed, err := db.Place(t.Context(), p); err != nil {
				fmt.Println(key, "failed", err)
			} else {
				fmt.Printf("%s %q %d\n", key, placed.Outcome, int64(placed.Order.ID))
			}
		})
	}
	placing.Wait()
}

type child struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Scanner
}

func startChild(t *testing.T, path string) *child {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	cmd.Env, cmd.Stderr = append(os.Environ(), childDatabase+"="+path), os.Stderr
	in, err := cmd.StdinPipe()
	storetest.Must(t, err)
	out, err := cmd.StdoutPipe()
	storetest.Must(t, err)
	storetest.Must(t, cmd.Start())
	c := &child{cmd, in, bufio.NewScanner(out)}
	t.Cleanup(c.kill)
	c.out.Scan()
	return c
}

func (c *child) kill() {
	_ = c.Process.Kill()
	_ = c.Wait()
}

// send has the child open the database and place these lines.
func (c *child) send(t *testing.T, lines ...string) {
	_, err := io.WriteString(c.in, "open\n"+strings.Join(lines, "\n")+"\n")
	storetest.Must(t, err)
}

type answer struct {
	key     string
	outcome shop.Outcome
	id      shop.OrderID
}

func (c *child) answers(t *testing.T, n int) []answer {
	t.Helper()
	all := make([]answer, n)
	for i := range all {
		c.out.Scan()
		if _, err := fmt.Sscanf(c.out.Text(), "%s %q %d", &all[i].key, &all[i].outcome, &all[i].id); err != nil {
			t.Fatalf("the child said %q", c.out.Text())
		}
	}
	return all
}

func numbers(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	return keys
}

// storedOnce checks that no key has two orders and that every answer names its key's, and counts the orders.
func storedOnce(t *testing.T, path string, answers []answer) int {
	t.Helper()
	ids := map[string]shop.OrderID{}
	for _, order := range storetest.Audit(t, opened(t, path), "acme") {
		if first := ids[order.Reference]; first != 0 {
			t.Errorf("key %s has the orders %s and %s", order.Reference, first, order.ID)
		}
		ids[order.Reference] = order.ID
	}
	for _, a := range answers {
		if ids[a.key] != a.id {
			t.Errorf("key %s was %s as %s, but is stored as %s", a.key, a.outcome, a.id, ids[a.key])
		}
	}
	return len(ids)
}

func TestTwoProcessesStartingOnAnEmptyFolderCreateEachOrderOnce(t *testing.T) {
	const keys = 300
	path := filepath.Join(t.TempDir(), "orders.db")
	one, other := startChild(t, path), startChild(t, path)
	one.send(t, numbers(keys)...)
	other.send(t, numbers(keys)...)
	answers := append(one.answers(t, keys), other.answers(t, keys)...)
	outcomes := map[shop.Outcome]int{}
	for _, a := range answers {
		outcomes[a.outcome]++
	}
	if stored := storedOnce(t, path, answers); stored != keys || outcomes[shop.Created] != keys || outcomes[shop.Replayed] != keys {
		t.Errorf("%d orders are stored, and the answers were %v", stored, outcomes)
	}
}

func TestKilledProcessesLoseNoConfirmedOrder(t *testing.T) {
	const keys = 600
	path := filepath.Join(t.TempDir(), "orders.db")
	var confirmed []answer
	for _, killAfter := range []int{1, 120, 300, keys} {
		pair := []*child{startChild(t, path), startChild(t, path)}
		for _, c := range pair {
			c.send(t, numbers(keys)...)
		}
		for _, c := range pair {
			confirmed = append(confirmed, c.answers(t, killAfter)...)
			c.kill()
		}
	}
	if stored := storedOnce(t, path, confirmed); stored != keys {
		t.Errorf("%d orders are stored, want %d", stored, keys)
	}
}

func TestKeyIsNotStuckAfterAKill(t *testing.T) {
	for at, want := range map[fault.Point]shop.Outcome{fault.BeforeCommit: shop.Created, fault.AfterOrder: shop.Replayed} {
		path := filepath.Join(t.TempDir(), "orders.db")
		dying, restarted := startChild(t, path), startChild(t, path)
		dying.send(t, "key "+string(at))
		dying.answers(t, 1)
		dying.kill()
		restarted.send(t, "key")
		if retry := restarted.answers(t, 1); retry[0].outcome != want || storedOnce(t, path, retry) != 1 {
			t.Errorf("after a kill at %s the retry was %+v, want one order %s", at, retry, want)
		}
	}
}
