package fault

import (
	"context"
	"net"
	"syscall"
)

// RefuseConnect refuses a new connection.
const RefuseConnect Kind = "refuse-connect"

type refuseConnectAction struct{ noKeys }

func refuseConnect() Descriptor {
	return Descriptor{Kind: RefuseConnect, Effect: "connections are refused", Action: refuseConnectAction{}}
}

func (refuseConnectAction) Dial(context.Context) error {
	return &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
}
