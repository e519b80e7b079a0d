// Correct passes: the key is made once for each order, and the client sends the same request on
// every attempt.
package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/retrylab/retrylab/phase"
	"github.com/retrylab/retrylab/retry"
)

func main() {
	count, err := strconv.Atoi(os.Getenv("RETRYLAB_COUNT"))
	if err != nil {
		log.Fatal("run me as: retrylab run lost-response -- go run ./examples/go/correct")
	}
	client := retry.NewClient(retry.ClientConfig{
		Phase: phase.Config{Limits: phase.Limits{Server: time.Second, BodyIdle: time.Second}},
		Policy: retry.Policy{
			Attempts: 20, Deadline: time.Minute,
			Backoff: retry.Backoff{Kind: retry.EqualJitter, Base: 200 * time.Millisecond, Cap: 2 * time.Second},
		},
	})
	var orders sync.WaitGroup
	inFlight := make(chan struct{}, 32) // more at once would only wait in the server's queue
	for reference := 1; reference <= count; reference++ {
		inFlight <- struct{}{}
		orders.Go(func() {
			defer func() { <-inFlight }()
			if err := place(client, reference); err != nil {
				log.Printf("reference %d is not confirmed: %v", reference, err)
			}
		})
	}
	orders.Wait()
}

func place(client *http.Client, reference int) error {
	body := fmt.Sprintf(`{"amount_cents": 1200, "reference": "%d"}`, reference)
	request, err := http.NewRequest(http.MethodPost, os.Getenv("RETRYLAB_URL")+"/orders", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("RETRYLAB_TOKEN"))
	request.Header.Set("Idempotency-Key", rand.Text())
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
