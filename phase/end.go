package phase

import "time"

// end fixes the attempt's outcome, and stops whatever still works for it. It
// runs once, with a.mu held. err is nil for a success.
func (a *attempt) end(now time.Duration, err *Error) {
	a.settle(now, err)
	var cause error
	if err != nil {
		cause = err
	}
	a.cancel(cause)
}

// settle is end, but leaves the request's context for the caller to cancel.
func (a *attempt) settle(now time.Duration, err *Error) {
	a.ended = true
	a.stamps[a.current+1] = now
	if err != nil {
		stopped := err.Clock != "" || err.Canceled
		err.Phase = Phases()[a.current]
		err.Sent = a.current >= server && (stopped || !a.unprocessed(err.Err))
		a.err = err
		if stopped && a.span != nil && a.conn != nil {
			a.evidence = a.conn.evidence(a.wroteAll.Load())
		}
	}
	a.loss.stop()
	a.transport.pool.leave(a.conn)
	if a.stopWatching != nil {
		a.stopWatching()
	}
	if a.timer != nil {
		a.timer.Stop()
	}
	if a.conn == nil && a.cancelDial != nil {
		a.cancelDial()
	}
}

// finish ends the attempt, unless something else has ended it first, and concludes it.
// failure is nil for a whole answer.
func (a *attempt) finish(failure error) error {
	var err *Error
	if failure != nil {
		err = &Error{Err: failure}
	}
	a.mu.Lock()
	if now := a.now(); a.running(now) {
		a.end(now, err)
	}
	a.mu.Unlock()
	return a.conclude()
}

// conclude reports an attempt that has ended, and returns the error for the caller.
func (a *attempt) conclude() error {
	a.report()
	err := a.err
	if err == nil {
		return nil
	}
	if err.Canceled && isOtelhttpSpan(a.span) {
		// otelhttp marks its span as failed on any error, unless it has ended.
		a.span.End()
	}
	return err
}

// report publishes the outcome once. A second caller waits for the first.
func (a *attempt) report() {
	a.reported.Do(func() {
		if a.span != nil {
			a.recordSpans()
		}
		if a.call.Done != nil {
			a.call.Done(a.result())
		}
	})
}

func (a *attempt) result() Result {
	result := Result{Reached: a.current + 1, Reused: a.reused, Dialed: a.usedDialed, Err: a.err}
	for i := range result.Reached {
		result.Durations[i] = a.stamps[i+1] - a.stamps[i]
	}
	return result
}
