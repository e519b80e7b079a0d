package main

func whereDidTheTimeGo() board {
	return board{
		uid:         "where-did-the-time-go",
		title:       "Where did the time go",
		description: "Each hop's attempts, split into pool-wait, connect, server and body-read.",
		sections:    []section{timeouts(), phases(), pools(), capacity()},
	}
}

func timeouts() section {
	return section{"Which limit fired", []line{
		{chart{
			title:    "Timeouts",
			reading:  "In which phase an attempt timed out, and whose limit fired. The client is loadgen. Only in pool-wait and connect is it certain that nothing was sent.",
			unit:     eachSecond,
			queries:  []query{{expr: whileMoving(perSecond("service, phase, clock", "timeouts_total")), legend: "{{phase}} phase, {{clock}} limit of {{service}}"}},
			stacked:  true,
			eachLane: true,
		}},
		{chart{
			title:    "Client's slowest phases",
			reading:  "The 99th percentile of each phase. Each dot is one attempt: point at a recent one to open its trace.",
			unit:     seconds,
			queries:  []query{{expr: quantile(0.99, "phase", "phase_duration_seconds", is("service", "loadgen")), legend: "{{phase}}", exemplars: true}},
			colors:   phaseColors(),
			eachLane: true,
		}},
	}}
}

func phases() section {
	return section{"An average attempt on each hop", []line{
		{hop("Client to gateway", "loadgen", "The server phase holds all the hops below.")},
		{hop("Gateway to orders", "gateway", "The server phase holds the order's work and any payment.")},
		{hop("Orders to payments", "orders", "Only lanes that charge have this hop.")},
	}}
}

func hop(title, sender, note string) chart {
	spent := perSecond("lane, phase", "phase_duration_seconds_sum", is("service", sender))
	attempts := perSecond("lane", "attempts_total", is("service", sender))
	return chart{
		title:    title,
		reading:  "The phases stack up to the mean attempt, and the thickest is where the time went. " + note,
		unit:     seconds,
		queries:  []query{{expr: over(spent, attempts), legend: "{{phase}}"}},
		colors:   phaseColors(),
		stacked:  true,
		eachLane: true,
	}
}

func pools() section {
	client := is("service", "loadgen")
	return section{"Connections", []line{
		{chart{
			title:   "Client's pool",
			reading: "Over HTTP/1.1, attempts wait once the connections in use reach the pool's size, however idle the server is. Over HTTP/2 and HTTP/3, attempts share a connection.",
			queries: []query{
				{expr: current("state", "pool_connections", client), legend: "{{state}}"},
				{expr: current("lane", "pool_size", client), legend: "size"},
			},
			eachLane: true,
		}},
		{
			chart{
				title:   "Attempts waiting for a connection",
				reading: "Attempts in pool-wait, on every hop. Their clocks are running and nothing has been sent.",
				queries: []query{{expr: current("lane, service", "pool_waiting"), legend: "{{lane}} in {{service}}"}},
			},
			chart{
				title:   "Connections opened",
				reading: "Near zero while connections are reused. An unread body, a stale connection or a timeout on HTTP/1.1 costs one each.",
				unit:    eachSecond,
				queries: []query{{expr: perSecond("lane, service", "connections_opened_total"), legend: "{{lane}} by {{service}}"}},
			},
		},
	}}
}

func capacity() section {
	return section{"Inside the services", []line{{
		queueDepth(),
		chart{
			title:   "Workers busy",
			reading: "Requests that hold a worker, also while they wait for a key. A flat top is the lane's capacity.",
			queries: []query{{expr: current("lane, service", "workers_busy"), legend: "{{lane}} in {{service}}"}},
		},
		chart{
			title:   "Wasted work",
			reading: "Seconds of work each second for callers who had left, counted when the work ends. Passing the deadline on, or abandoning the work, ends it.",
			queries: []query{{expr: perSecond("lane, service", "wasted_seconds_total"), legend: "{{lane}} in {{service}}"}},
		},
	}}}
}

func queueDepth() chart {
	return chart{
		title:   "Queue",
		reading: "Requests waiting for a worker. A queue that stays long after the fault has ended is a retry storm.",
		queries: []query{{expr: current("lane, service", "queue_depth"), legend: "{{lane}} in {{service}}"}},
	}
}
