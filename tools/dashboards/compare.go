package main

func comparePolicies() board {
	return board{
		uid:         "compare-policies",
		title:       "Compare policies",
		description: "Every lane gets the same intents and the same faults. Only the policy differs.",
		sections:    []section{auditTotals(), outcomes(), load(), protection()},
	}
}

func auditTotals() section {
	return section{"What the audit found", []line{{
		findings{"Duplicates", "Orders beyond an intent's first: a retry was taken for a new wish.", "duplicate"},
		findings{"Orphans", "Intents that have an order, although the client never saw it confirmed.", "orphan"},
		findings{"Double charges", "Charges beyond an intent's first: the order's transaction does not cover payments.", "double-charge"},
	}, {
		findings{"Lost orders", "Intents that were confirmed, but have no order of their own.", "lost"},
		findings{"Wrong orders", "Intents that were confirmed with another customer's order.", "wrong-order"},
	}}}
}

func outcomes() section {
	return section{"What the client saw", []line{
		{
			chart{
				title:   "Success",
				reading: "The share of intents that were confirmed. Retries raise it; the next panel shows their price.",
				unit:    share,
				queries: []query{{expr: perIntent(perSecond("lane", "intents_total", is("belief", "confirmed"))), legend: "{{lane}}"}},
			},
			chart{
				title:   "Attempts an intent",
				reading: "The load that the client's policy makes. At 1 nothing is retried.",
				queries: []query{{expr: perIntent(perSecond("lane", "attempts_total", is("service", "loadgen"))), legend: "{{lane}}"}},
			},
		},
		{
			latency("Median latency", "Half of the intents ended sooner than this, counting all attempts and waits.", 0.5),
			latency("99th percentile latency", "The slowest intents: timeouts and backoff show here first.", 0.99),
		},
		{chart{
			title:    "Belief",
			reading:  "What the client can know of each intent. An unknown one may have an order; a failed one should not.",
			unit:     eachSecond,
			queries:  []query{{expr: perSecond("belief", "intents_total"), legend: "{{belief}}"}},
			colors:   beliefColors(),
			stacked:  true,
			eachLane: true,
		}},
		{chart{
			title:    "Why the client stopped",
			reading:  "What ended each intent's retries: a confirmation, an answer not worth repeating, or a limit of the policy.",
			unit:     eachSecond,
			queries:  []query{{expr: whileMoving(perSecond("reason", "stops_total", is("service", "loadgen"))), legend: "{{reason}}"}},
			stacked:  true,
			eachLane: true,
		}},
	}}
}

func latency(title, reading string, q float64) chart {
	return chart{
		title:   title,
		reading: reading + " Each dot is one intent: point at a recent one to open its trace.",
		unit:    seconds,
		queries: []query{{expr: quantile(q, "lane", "intent_duration_seconds"), legend: "{{lane}}", exemplars: true}},
	}
}

func load() section {
	return section{"What the services saw", []line{
		{chart{
			title:   "Load",
			reading: "Requests that reached each service. Growth from hop to hop is amplification, and more arrivals at the gateway than attempts is a hidden resend.",
			unit:    eachSecond,
			queries: []query{
				{expr: perSecond("lane", "intents_total"), legend: "intents"},
				{expr: perSecond("lane", "attempts_total", is("service", "loadgen")), legend: "client's attempts"},
				{expr: whileMoving(perSecond("service", "arrivals_total")), legend: "arrivals at {{service}}"},
			},
			eachLane: true,
		}},
		{
			chart{
				title:   "Arrivals an intent",
				reading: "Calls that one intent causes at each service. Three layers of three attempts make 27 at the last.",
				queries: []query{{expr: whileMoving(perIntent(perSecond("lane, service", "arrivals_total"))), legend: "{{lane}} at {{service}}"}},
			},
			faultsFired(),
		},
	}}
}

func faultsFired() chart {
	return chart{
		title:   "Faults fired",
		reading: "How often a fault acted, and in which service. A lane that sends more meets more of them.",
		unit:    eachSecond,
		queries: []query{{expr: whileMoving(perSecond("lane, service, kind", "faults_total")), legend: "{{lane}}: {{kind}} in {{service}}"}},
	}
}

func protection() section {
	return section{"What held the retries back", []line{{
		chart{
			title:   "Retry budget",
			reading: "Tokens left. A retry takes one, so near zero the lane retries only as fast as first attempts refill it.",
			queries: []query{{expr: current("lane, service", "budget_tokens"), legend: "{{lane}} in {{service}}"}},
		},
		chart{
			title:   "Breaker open",
			reading: "At 1 the breaker is open, and intents end at once with nothing sent.",
			queries: []query{{expr: current("lane, service", "breaker_open"), legend: "{{lane}} in {{service}}"}},
		},
		queueDepth(),
	}}}
}
