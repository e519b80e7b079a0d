package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

// The peers run as processes of their own, as retrylab's services do. Each is this program with a
// role in its environment and a task as its argument.
const roleVariable = "BENCH_ROLE"

type peerRole string

const (
	vegetaRole  peerRole = "vegeta"
	senderRole  peerRole = "sender"
	proxyRole   peerRole = "proxy"
	backendRole peerRole = "backend"

	reverseProxyRole peerRole = "reverse-proxy"
	echoRole         peerRole = "echo"
)

type task struct {
	load
	URL, Token string
}

const (
	draftJSON = `{"amount_cents":1200,"synthetic":true,"book":"The Mythical Man-Month","quantity":1,"reference":"%d"}`
	poolSize  = 100 // a lane's default
)

func peer(ctx context.Context, role peerRole, t task) *exec.Cmd {
	argument, _ := json.Marshal(t) // numbers and strings always encode
	cmd := command(ctx, "/proc/self/exe", string(argument))
	cmd.Env = append(cmd.Env, roleVariable+"="+string(role))
	return cmd
}

// playPeer has a peer send a load.
func playPeer(ctx context.Context, role peerRole, t task) (p played, err error) {
	if p.outcome, err = execute(peer(ctx, role, t)); err != nil {
		return p, err
	}
	err = json.Unmarshal(p.output, &p)
	return p, err
}

func playRole(ctx context.Context, role peerRole) error {
	var t task
	if len(os.Args) != 2 || json.Unmarshal([]byte(os.Args[1]), &t) != nil {
		return errors.New(roleVariable + " is set, but the argument is no task")
	}
	switch role {
	case vegetaRole:
		return json.NewEncoder(os.Stdout).Encode(attack(ctx, t))
	case senderRole:
		return json.NewEncoder(os.Stdout).Encode(sendBare(ctx, t))
	case proxyRole:
		return serveBare(ctx, bareProxy(t.URL))
	case backendRole:
		return serveBare(ctx, bareBackend)
	case reverseProxyRole:
		return serveBare(ctx, reverseProxy(t.URL))
	case echoRole:
		return serveBare(ctx, bareEcho)
	default:
		return fmt.Errorf("no role is named %q", role)
	}
}
