//go:build compose

package compose

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// The steps share one stack, since bringing it up is most of their cost. Each
// can be run alone: -run TestStack/name.
func TestStack(t *testing.T) {
	s := newStack(t)
	s.putBehindADeadProxy(t)
	began := time.Now()
	s.up(t)
	eventually(t, "Jaeger has a trace", func() error {
		_, err := s.recentTraces(began)
		return err
	})
	t.Logf("from `up` to the first trace in Jaeger: %.1f s", time.Since(began).Seconds())

	t.Run("the containers were given Docker's proxy, and are healthy", s.startedBehindTheProxy)
	t.Run("the log ends with the addresses", s.logEndsWithAddresses)
	t.Run("an exemplar opens for as long as a dashboard shows it", s.tracesOutlastTheDashboards)
	t.Run("Jaeger has a whole trace of a replayed order", s.tracesAReplay)
	t.Run("a slow body is not a slow server", s.slowBodyExercise)
	t.Run("one key places one order over HTTPS", s.idempotencyExercise)
	t.Run("a lane speaks HTTP/3 through lost packets, and UDP is published", s.speaksHTTP3)
	t.Run("every ready search finds traces", s.searchesFindTraces)
	t.Run("every dashboard query returns data", s.dashboardsHaveData)
	t.Run("exemplars open in Jaeger", s.exemplarsOpen)
	t.Run("after large traces every container is healthy, and none runs as root", s.largeTracesKillNothing)
	t.Run("overload gets no container killed", s.overloadKillsNothing)
	t.Run("the crash lesson passes", s.playsTheCrashLesson)
	t.Run("without the Collector the audit stays exact", s.survivesWithoutCollector)
	t.Run("a killed order service loses no confirmed order", s.survivesKilledOrders)
	t.Run("orders and traces survive down and up", s.dataSurvivesDown)
}

func (s *stack) logEndsWithAddresses(t *testing.T) {
	eventually(t, "the lab prints the addresses", func() error {
		tail := s.compose(t, "logs", "--no-color", "--tail=10", "loadgen")
		for _, address := range []string{s.page, s.jaeger, "http://localhost:13000"} {
			if !strings.Contains(tail, address) {
				return fmt.Errorf("%s is not in\n%s", address, tail)
			}
		}
		return nil
	})
}

func (s *stack) containersAreSound(t *testing.T) {
	for _, service := range services {
		want := "running healthy, 0 restarts"
		if service == "collector" {
			want = "running, 0 restarts"
		}
		eventually(t, service+" is "+want, func() error {
			if got := s.inspect(t, service, "{{.State.Status}}{{with index .State `Health`}} {{.Status}}{{end}}, {{.RestartCount}} restarts"); got != want {
				return errors.New(got)
			}
			return nil
		})
		user, _, _ := strings.Cut(s.inspect(t, service, "{{.Config.User}}"), ":")
		if user == "" || user == "0" || user == "root" {
			t.Errorf("%s runs as root", service)
		}
	}
}
