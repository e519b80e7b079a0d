// Command clients measures well-known HTTP clients with `retrylab check`, and writes the table of
// what they do into the page that its argument names. It needs curl, and Python with requests.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
)

// asClient is the argument that makes this program one of the Go clients.
const asClient = "as-client"

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == asClient:
		err = actAs(args[1])
	case len(args) == 1:
		err = updatePage(ctx, args[0])
	default:
		err = errors.New("usage: clients PAGE.md")
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
