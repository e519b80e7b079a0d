package main

func comparePolicies() board {
	return board{
		uid:         "compare-policies",
		title:       "Compare policies",
		description: "Every lane gets the same purchases and the same faults. Only the policy differs.",
		sections:    []section{auditTotals(), outcomes(), load(), protection()},
	}
}

func auditTotals() section {
	return section{"What the audit found", []line{{
		findings{"Duplicates", "Orders beyond a purchase's first: a retry was taken for a new purchase.", "duplicate"},
		findings{"Orphans", "Purchases that have an order, although the client never saw it confirmed.", "orphan"},
		findings{"Double charges", "Charges beyond a purchase's first: the order's transaction does not cover payments.", "double-charge"},
	}, {
		findings{"Lost orders", "Purchases that were confirmed, but whose order the ledger does not hold as theirs.", "lost"},
		findings{"Wrong orders", "Purchases that were confirmed with another customer's order.", "wrong-order"},
	}}}
}

func outcomes() section {
	return section{"What the client saw", []line{
		{
			chart{
				title:   "Share confirmed",
				reading: "Of the purchases that ended, the share that was confirmed. Retries can raise it; the next panel shows their price.",
				unit:    share,
				queries: []query{{expr: perIntent(perSecond("lane", "intents_total", is("belief", "confirmed"))), legend: "{{lane}}"}},
			},
			chart{
				title:   "Attempts per purchase",
				reading: "The load that the client's policy makes. At a steady 1 nothing is retried. Both are counted as they end, so it swings while purchases pile up.",
				queries: []query{{expr: perIntent(perSecond("lane", "attempts_total", is("service", "loadgen"))), legend: "{{lane}}"}},
			},
		},
		{
			latency("Median latency", "Half of the purchases ended sooner than this, counting all attempts and waits.", 0.5),
			latency("99th percentile latency", "The slowest purchases: timeouts and backoff show here first.", 0.99),
		},
		{chart{
			title:    "What the client knows",
			reading:  "Purchases as they end. An unknown one may have an order; a failed one should not.",
			unit:     eachSecond,
			queries:  []query{{expr: perSecond("belief", "intents_total"), legend: "{{belief}}"}},
			colors:   beliefColors(),
			stacked:  true,
			eachLane: true,
		}},
		{chart{
			title:    "Why the client stopped",
			reading:  "What ended each purchase's retries: a confirmation, an answer not worth repeating, or a limit of the policy.",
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
		reading: reading + " Each dot is one purchase: point at a recent one to open its trace.",
		unit:    seconds,
		queries: []query{{expr: quantile(q, "lane", "intent_duration_seconds"), legend: "{{lane}}", exemplars: true}},
	}
}

func load() section {
	return section{"What the services saw", []line{
		{chart{
			title:   "Load",
			reading: "Growth from hop to hop is amplification. Steadily more calls to the gateway than attempts are hidden resends. Calls count as they arrive, purchases and attempts as they end.",
			unit:    eachSecond,
			queries: []query{
				{expr: perSecond("lane", "intents_total"), legend: "purchases"},
				{expr: perSecond("lane", "attempts_total", is("service", "loadgen")), legend: "client's attempts"},
				{expr: whileMoving(perSecond("service", "arrivals_total")), legend: "calls to {{service}}"},
			},
			eachLane: true,
		}},
		{
			chart{
				title:   "Calls per purchase",
				reading: "Calls that reached each service, over the purchases that ended. Three layers of three attempts make 27 at the last.",
				queries: []query{{expr: whileMoving(perIntent(perSecond("lane, service", "arrivals_total"))), legend: "{{lane}} at {{service}}"}},
			},
			faultsFired(),
		},
	}}
}

func faultsFired() chart {
	return chart{
		title:   "Faults fired",
		reading: "How often a fault acted, and in which service. A fault of connecting counts in the caller, and so does each dropped packet.",
		unit:    eachSecond,
		queries: []query{{expr: whileMoving(perSecond("lane, service, kind", "faults_total")), legend: "{{lane}}: {{kind}} in {{service}}"}},
	}
}

func protection() section {
	return section{"What held the retries back", []line{{
		chart{
			title:   "Retry budget",
			reading: "Tokens left. A retry or a hedge takes one, so near zero the lane retries only as fast as first attempts refill it.",
			queries: []query{{expr: current("lane, service", "budget_tokens"), legend: "{{lane}} in {{service}}"}},
		},
		chart{
			title:   "Breaker open",
			reading: "At 1 the breaker is open, and that caller's attempts are refused with nothing sent.",
			queries: []query{{expr: current("lane, service", "breaker_open"), legend: "{{lane}} in {{service}}"}},
		},
		queueDepth(),
	}}}
}
