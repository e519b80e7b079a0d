package e2e

import (
	"net"
	"net/http"
	"testing"

	"github.com/retrylab/retrylab/internal/report"
)

func TestOverHTTP3EachPhaseHasItsLimitAndDoubtIsHonest(t *testing.T) {
	t.Parallel()
	playText(t, `
load: {rate: 10, duration: 500ms}
defaults: {client: {protocol: http3}}
lanes:
  - name: healthy
    expect: [belief.confirmed == 5, connections.client == 1]
  - name: no-reuse
    client: {pool: {reuse: false}}
    expect: [belief.confirmed == 5, connections.client == 5]
  - name: refused
    faults: [{at: gateway, kind: refuse-connect}]
    expect: [belief.failed == 5, arrivals.gateway == 0]
  - name: stalled
    client: {timeouts: {connect: 1s}}
    faults: [{at: gateway, kind: stall-connect}]
    expect: [belief.failed == 5, timeouts.client.connect == 5]
  - name: all-packets-lost
    client: {timeouts: {connect: 1s}}
    faults: [{at: gateway, kind: drop-packets}]
    expect: [belief.failed == 5, timeouts.client.connect == 5, "faults[0].fired > 0"]
  - name: all-packets-lost-once-connected
    client: {timeouts: {server: 1s}, pool: {warm: 1}}
    faults: [{at: gateway, kind: drop-packets}]
    expect: [belief.unknown == 5, timeouts.client.server == 5, arrivals.gateway == 0]
  - name: lost-reply
    client: {timeouts: {server: 2s}}
    faults: [{at: gateway, kind: drop-response}]
    expect: [orphans == 5, timeouts.client.server == 5, arrivals.gateway == 5]
  - name: slow-body
    client: {timeouts: {body-read: 1s}}
    faults: [{at: gateway, kind: drip, every: 100ms}]
    expect: [orphans == 5, timeouts.client.body_read == 5]
  - name: cut-body
    faults: [{at: gateway, kind: cut-body}]
    expect: [belief.unknown == 5, orphans == 5, arrivals.gateway == 5]
  - name: reset
    client: {pool: {reuse: false}}
    faults: [{at: gateway, kind: reset}]
    expect: [belief.unknown == 5, orphans == 5, arrivals.gateway == 5]
`)
}

func TestWhereUDPIsBlockedTheLabSaysSoAndPlaysOtherScenarios(t *testing.T) {
	t.Parallel()
	const load = "load: {rate: 5, duration: 400ms}\n"
	// The gateway finds its UDP port taken, by a socket that never answers.
	silent, err := net.ListenPacket("udp", freeAddress(t))
	for tries := 1; err != nil && tries < 10; tries++ { // the number is known to be free only for TCP
		silent, err = net.ListenPacket("udp", freeAddress(t))
	}
	defer must(silent, err)(t).Close()
	l := startLab(t, load+"lanes: [{name: quic, client: {protocol: http3}}]", "--tls-listen", silent.LocalAddr().String())
	l.awaitPage("/", "UDP is blocked")
	l.want(http.StatusNoContent, "PUT /api/scenario", load+"lanes: [{name: tcp}]")
	l.awaitRound("a round over TCP", func(r report.Report) bool { return r.Lanes[0].Name == "tcp" && r.Lanes[0].Belief.Confirmed == 2 })
}
