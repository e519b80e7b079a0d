package lab

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/shop"
)

// edit changes the scenario's text for the page, and the result passes the same checks as any other.
// A refusal comes with status 200: the browser should not log a typing mistake as an error.
func (l *Lab) edit(w http.ResponseWriter, r *http.Request) {
	var err error
	if r.PathValue("change") == "source" {
		err = l.replace(r.Body)
	} else {
		err = l.player.Edit(func(now *scenario.Scenario) (*scenario.Scenario, error) {
			change, err := changeOf(r.PathValue("change"), r.URL.Query(), now)
			if err != nil {
				return nil, err
			}
			source, err := scenario.Edit(now.Source, change)
			if err != nil {
				return nil, err
			}
			return l.parse(now, source)
		})
	}
	if bad, ok := errors.AsType[*scenario.Error](err); ok {
		shop.JSON(http.StatusOK, problemOf(bad)).Write(w)
		return
	}
	answerChange(w, err)
}

func changeOf(name string, query url.Values, now *scenario.Scenario) (scenario.Change, error) {
	lane := laneNamed(now, query.Get("lane"))
	switch {
	case name == "set":
		return scenario.Set(query.Get("path"), query.Get("value")), nil
	case name == "add-fault":
		return scenario.Append("faults", query.Get("value")), nil
	case name == "remove":
		return scenario.Remove(query.Get("path")), nil
	case name == "add-lane":
		return scenario.AddLane(freeName(now, "lane")), nil
	case name == "copy-lane" && lane >= 0:
		return scenario.CopyLane(lane, freeName(now, now.Lanes[lane].Name)), nil
	case name == "remove-lane" && lane >= 0:
		return scenario.RemoveLane(lane), nil
	default:
		return nil, errors.New("there is no such change, or no such lane")
	}
}

func laneNamed(s *scenario.Scenario, name string) int {
	return slices.IndexFunc(s.Lanes, func(l scenario.Lane) bool { return l.Name == name })
}

// freeName cuts stem so that the number still fits in a lane's name.
func freeName(s *scenario.Scenario, stem string) string {
	for n := 2; ; n++ {
		if name := fmt.Sprintf("%.29s-%d", stem, n); laneNamed(s, name) < 0 {
			return name
		}
	}
}
