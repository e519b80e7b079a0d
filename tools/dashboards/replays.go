package main

func replayedOrCreated() board {
	return board{
		uid:         "replayed-or-created",
		title:       "Replayed or created",
		description: "What each retry did: found the first order again, or made another.",
		sections:    []section{orders(), charges(), audit()},
	}
}

func orders() section {
	created := perSecond("lane", "orders_total", is("outcome", "created"))
	replayed := perSecond("lane", "orders_total", is("outcome", "replayed"))
	return section{"Orders", []line{
		{chart{
			title:    "Orders",
			reading:  "What the order store did with each request that it finished. A safe retry is replayed; one under a new or forgotten key is created again.",
			unit:     eachSecond,
			queries:  []query{{expr: perSecond("outcome", "orders_total"), legend: "{{outcome}}"}},
			colors:   outcomeColors(),
			stacked:  true,
			eachLane: true,
		}},
		{
			chart{
				title:   "Orders per purchase",
				reading: "Orders created, over the purchases that ended. Steadily more than 1 means duplicates, and less means purchases without an order. The two can cancel out.",
				queries: []query{{expr: perIntent(created), legend: "{{lane}}"}},
			},
			chart{
				title:   "Replays per purchase",
				reading: "Requests that were answered with an order that already existed. Without the key, each would have made another.",
				queries: []query{{expr: perIntent(replayed), legend: "{{lane}}"}},
			},
		},
	}}
}

func charges() section {
	return section{"Charges", []line{{
		chart{
			title:   "Charges",
			reading: "What the charge store did with each request that it finished. Under a key derived from the order, a second charge is replayed.",
			unit:    eachSecond,
			queries: []query{{expr: whileMoving(perSecond("lane, outcome", "charges_total")), legend: "{{lane}}: {{outcome}}"}},
		},
		chart{
			title:   "Charges per order",
			reading: "In a lane that charges, steadily more than 1 means double charges, and less means unpaid orders. The two can cancel out.",
			queries: []query{{
				expr:   over(perSecond("lane", "charges_total", is("outcome", "created")), perSecond("lane", "orders_total", is("outcome", "created"))),
				legend: "{{lane}}",
			}},
		},
	}}}
}

func audit() section {
	return section{"What the audit found", []line{
		{chart{
			title:    "Findings so far",
			reading:  "Each step is an audited round, spoiled ones included. After an edit that cures the lane, the line goes flat.",
			queries:  []query{{expr: current("finding", "audit_findings_total"), legend: "{{finding}}"}},
			eachLane: true,
		}},
		{
			latency("99th percentile latency", "The slowest purchases, among which are those that were retried.", 0.99),
			faultsFired(),
		},
	}}
}
