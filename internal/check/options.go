package check

import "time"

// Options say which endpoint to check, and how.
type Options struct {
	URL string
	CommonFlags
	EndpointFlags
	// Dependency is nil without --listen.
	Dependency *Dependency
}

// CommonFlags are those of both kinds of `retrylab check`.
type CommonFlags struct {
	KeyHeader   string `placeholder:"NAME" help:"The header that carries the key (default: Idempotency-Key; for a command, those of well-known APIs)."`
	KeyPath     string `placeholder:"PATH" help:"Where the body carries the key, such as idempotency_key or order.key."`
	AllowRemote bool   `help:"Accept a host that is not loopback."`
	Criteria
}

// EndpointFlags are those of `retrylab check URL` alone.
type EndpointFlags struct {
	Method              string        `short:"X" placeholder:"METHOD" help:"POST (the default), PUT, PATCH or DELETE."`
	BodyFile            string        `name:"body" placeholder:"FILE" help:"The body to send, JSON or a form (default: a small order for the gateway). {{unique}} in it is a new number for each write."`
	ChangedBodyFile     string        `name:"changed-body" placeholder:"FILE" help:"A valid body that asks for something else (default: the body with its amount raised by 1)."`
	InvalidBodyFile     string        `name:"invalid-body" placeholder:"FILE" help:"A body that the endpoint refuses, for the probe stored-refusal."`
	Headers             []string      `name:"header" short:"H" sep:"none" placeholder:"HEADER" help:"'Name: value', or @FILE with a header a line. Repeatable."`
	OtherUser           []string      `sep:"none" placeholder:"HEADER" help:"A second user's header, in the same forms. It replaces the -H of that name."`
	OtherURL            string        `name:"other-url" placeholder:"URL" help:"Another operation of the API, such as /refunds, for the probe other-operation."`
	OtherBodyFile       string        `name:"other-body" placeholder:"FILE" help:"The body for --other-url (default: the same body)."`
	QuoteKey            bool          `help:"Put each key in double quotes, as the IETF draft does."`
	IDPath              string        `name:"id-path" default:"id" help:"Where an answer holds its id, such as data.id. Location is tried if it is not there."`
	IDHeader            string        `name:"id-header" placeholder:"NAME" help:"The header that holds an answer's id."`
	CountCmd            string        `placeholder:"COMMAND" help:"A shell command that prints the number of effects so far."`
	DependencyKeyHeader string        `placeholder:"NAME" help:"The header that carries the key in the endpoint's calls to --listen (default: those of well-known APIs)."`
	DependencyKeyPath   string        `placeholder:"PATH" help:"Where the body carries the key in those calls."`
	CACertFile          string        `name:"cacert" placeholder:"FILE" help:"The certificates to trust, as PEM."`
	Timeout             time.Duration `default:"10s" help:"The limit for each attempt, and each run of --count-cmd."`
	Patience            time.Duration `default:"5s" help:"How long to wait out a key in progress, an overload or a late effect."`
}
