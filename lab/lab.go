// Package lab serves the live page and its JSON API.
//
// A page is a line in routes, a template in templates/ that render fills and show puts in the layout,
// and perhaps a file in styles/. Every route passes the checks of Host and Origin; one that changes
// what the lab plays is also wrapped in presenter, and one that renders traces in throttled. A page that
// changes by itself names a live.Stream, whose frames are elements that replace those of the same id.
// A button with data-post sends a POST, and a refusal is shown to the user.
package lab

import (
	"context"
	"html/template"
	"log/slog"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/retrylab/retrylab/internal/launch"
	"github.com/retrylab/retrylab/internal/scenario"
	"github.com/retrylab/retrylab/internal/server/serve"
	"github.com/retrylab/retrylab/lab/byhand"
	"github.com/retrylab/retrylab/lab/course"
	"github.com/retrylab/retrylab/lab/live"
	"github.com/retrylab/retrylab/lab/mystery"
	"github.com/retrylab/retrylab/lab/player"
	"github.com/retrylab/retrylab/lab/room"
	"github.com/retrylab/retrylab/lab/votes"
)

// Config is what a lab needs.
type Config struct {
	System *launch.System
	// Scenario is played first. Edits may keep its via addresses, and use no others.
	Scenario *scenario.Scenario
	// Key is the presenter's. Without one the lab is not shared: it answers only to a loopback
	// Host, and everyone is the presenter.
	Key string
	// Levels are what guests meet, from room.OpenLevels.
	Levels []room.Level
	// Address is the lab's own as others reach it. PublicGateway is the gateway's, if not the system's.
	Address, PublicGateway string
	// Jaeger and Grafana are base URLs for links, or empty.
	Jaeger, Grafana string
	Log             *slog.Logger
}

// Lab plays rounds and shows them.
type Lab struct {
	Config
	player    *player.Player
	hand      *byhand.Exercise
	templates *template.Template
	rendering *semaphore.Weighted // see throttled
	// boardStream and handStream carry the two pages that change by themselves.
	boardStream, handStream *live.Stream

	course *course.Course
	// courseStream carries a courseFrame, and followStream tells the audience where the presenter is.
	courseStream, followStream        *live.Stream
	publishingCourse, publishingBoard sync.Mutex

	room *room.Room
	// roomStream carries the room's board, and endedStream the page of any guest whose seat has ended.
	roomStream, endedStream *live.Stream
	publishingRoom          sync.Mutex

	pins      pins
	mysteries *mystery.Game
	polls     votes.Polls
}

// New makes a lab, which plays once Run is called.
func New(config Config) (*Lab, error) {
	lessons, err := course.New(config.Scenario)
	if err != nil {
		return nil, err
	}
	l := &Lab{
		Config: config, player: player.New(config.System.Generator, config.Scenario, config.Log),
		course: lessons, courseStream: live.NewPlain(), followStream: live.NewPlain(),
		templates: parseTemplates(), rendering: semaphore.NewWeighted(1), boardStream: live.New(), handStream: live.New(),
		room: room.New(config.System.Generator, config.Levels), roomStream: live.New(), endedStream: live.NewPlain(),
		pins: newPins(config.System.Traces), mysteries: mystery.New(config.System),
	}
	l.hand = byhand.New(config.System, l.publishHand)
	l.endedStream.Publish(l.render("ended", joinPage{}))
	l.publishRoom()
	l.publishBoard()
	l.publishCourse()
	l.publishHand(byhand.State{})
	return l, nil
}

// Run plays until ctx ends.
func (l *Lab) Run(ctx context.Context) {
	var playing sync.WaitGroup
	defer playing.Wait()
	playing.Go(func() { l.player.Run(ctx) })
	playing.Go(func() { l.watchRoom(ctx) })
	for {
		select {
		case <-l.player.Changed():
			l.publishBoard()
			l.publishCourse()
		case <-ctx.Done():
			return
		}
	}
}

// Handler must be served with serve.Run.
func (l *Lab) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", serve.Health)
	mux.Handle("GET /metrics", l.System.Generator.Metrics())
	mux.Handle("/", l.guard(l.routes()))
	return mux
}

func (l *Lab) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.Handle("GET /static/lab.css", stylesheet())

	mux.HandleFunc("GET /{$}", l.showBoard)
	mux.Handle("GET /live", l.boardStream)
	mux.HandleFunc("GET /traces", l.throttled(l.showTraces))
	mux.HandleFunc("GET /traces/{trace}", l.throttled(l.unlessHidden(l.showTrace)))
	mux.HandleFunc("GET /report.html", l.throttled(l.unlessHidden(l.downloadReport)))
	mux.HandleFunc("GET /searches", l.showSearches)
	mux.HandleFunc("GET /jaeger/{trace}", l.openInJaeger)

	mux.HandleFunc("GET /controls", l.presenter(l.showControls))
	mux.HandleFunc("POST /do/{command}", l.presenter(l.command))
	mux.HandleFunc("POST /edit/{change}", l.presenter(l.edit))

	mux.HandleFunc("GET /lessons", l.showContents)
	mux.HandleFunc("GET /lessons/{lesson}", l.showLesson)
	mux.HandleFunc("POST /lessons/{lesson}/play", l.presenter(l.playLesson))
	mux.HandleFunc("POST /lessons/{lesson}/check", l.presenter(l.checkTask))
	mux.HandleFunc("GET /glossary", l.showGlossary)
	mux.Handle("GET /course/live", l.courseStream)
	mux.Handle("GET /course/follow", l.followStream)
	mux.HandleFunc("POST /course/present", l.presenter(l.present))
	mux.HandleFunc("POST /vote", l.vote)
	mux.HandleFunc("POST /vote/clear", l.presenter(l.clearVotes))

	mux.HandleFunc("GET /hand", l.showHand)
	mux.Handle("GET /hand/live", l.handStream)
	mux.HandleFunc("POST /hand/{step}", l.presenter(l.stepHand))

	mux.HandleFunc("GET /mystery", l.throttled(l.showMystery))
	mux.HandleFunc("POST /mystery", l.presenter(l.playMystery))

	mux.HandleFunc("GET /qr/join", l.throttled(l.serveQR("/join")))
	mux.HandleFunc("GET /qr/lessons", l.throttled(l.serveQR("/lessons")))
	mux.HandleFunc("GET /join", l.showJoin)
	mux.HandleFunc("POST /join", l.join)
	mux.HandleFunc("GET /join/live", l.followSeat)
	mux.HandleFunc("GET /join/references/{reference}", l.throttled(l.seated(l.showOwnReference)))
	mux.HandleFunc("POST /join/again", l.seated(l.startAgain))
	mux.HandleFunc("POST /join/next", l.seated(l.climb))
	mux.HandleFunc("GET /room", l.showRoom)
	mux.Handle("GET /room/live", l.roomStream)
	mux.HandleFunc("GET /room/guests/{guest}", l.presenter(l.showGuest))
	mux.HandleFunc("GET /room/guests/{guest}/{reference}", l.presenter(l.showGuest))
	mux.HandleFunc("POST /room/remove", l.presenter(l.removeGuests))
	mux.HandleFunc("POST /room/remove/{guest}", l.presenter(l.removeGuests))

	mux.HandleFunc("GET /api/room", l.getRoom)
	mux.HandleFunc("GET /api/report", l.unlessHidden(l.getReport))
	mux.HandleFunc("GET /api/scenario", l.unlessHidden(l.getScenario))
	mux.HandleFunc("PUT /api/scenario", l.presenter(l.putScenario))
	return mux
}
