package main

import (
	"fmt"
	"time"

	"github.com/retrylab/retrylab/internal/lane"
)

type tokenCmd struct {
	Tenant string        `arg:"" help:"Whose orders the token sees."`
	Valid  time.Duration `default:"720h" help:"How long the token lasts."`
	dataFlag
}

func (c *tokenCmd) Run(term terminal) error {
	if err := lane.CheckTenant(c.Tenant); err != nil {
		return exitWith(exitUsage, err)
	}
	if c.Valid < time.Second {
		return exitWith(exitUsage, fmt.Errorf("--valid must be at least 1s, not %s", c.Valid))
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	signer, err := dir.Signer()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(term.out, signer.Sign(lane.OrdinaryClaims(c.Tenant, time.Now().Add(c.Valid))))
	return err
}
