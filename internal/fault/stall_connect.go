package fault

import "context"

// StallConnect keeps a new connection from ever completing.
const StallConnect Kind = "stall-connect"

type stallConnectAction struct{ noKeys }

func stallConnect() Descriptor {
	return Descriptor{Kind: StallConnect, Effect: "connecting hangs", Action: stallConnectAction{}}
}

func (stallConnectAction) Dial(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}
