package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// A unit is one of Grafana's unit ids.
type unit string

const (
	plain      unit = "short"
	share      unit = "percentunit"
	seconds    unit = "s"
	eachSecond unit = "suffix:/s"
)

type query struct {
	expr, legend string
	exemplars    bool
}

func (q query) target(index int) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().
		RefId(string(rune('A' + index))).
		Datasource(prometheusSource()).
		Expr(q.expr).
		LegendFormat(q.legend + " ({{scenario}})").
		Exemplar(q.exemplars)
}

// A chart draws its queries over time.
type chart struct {
	title   string
	reading string // how to read it
	unit    unit   // plain if empty
	queries []query
	stacked bool
	colors  palette
	// eachLane draws one copy for each lane, side by side. The chart must be alone on its line.
	eachLane bool
}

func (c chart) place(id, width uint32) cog.Builder[dashboard.Panel] {
	builder := timeseries.NewPanelBuilder().
		Id(id).Span(width).Height(8).
		Title(c.title).
		Description(c.reading).
		Datasource(prometheusSource()).
		Unit(string(cmp.Or(c.unit, plain))).
		Min(0).
		NoValue("None in this scenario").
		LineWidth(2).
		ShowPoints(common.VisibilityModeNever).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending)).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	if c.stacked {
		builder.FillOpacity(60).LineWidth(1).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	if c.eachLane {
		builder.Title(c.title + ": $lane").Repeat("lane").RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(4)
	}
	for _, legend := range slices.Sorted(maps.Keys(c.colors)) {
		color := dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: new(c.colors[legend])}
		builder.OverrideByRegexp("/^"+legend+" .*/", []dashboard.DynamicConfigValue{{Id: "color", Value: color}})
	}
	for i, q := range c.queries {
		builder.WithTarget(q.target(i).Range())
	}
	return builder
}

// findings shows, as one bar a lane, how often the audit has made one finding. The
// figure is the counter itself, since increase() would only estimate it.
type findings struct {
	title, reading, finding string
}

func (f findings) place(id, width uint32) cog.Builder[dashboard.Panel] {
	total := query{expr: current("lane", "audit_findings_total", is("finding", f.finding)), legend: "{{lane}}"}
	steps := []dashboard.Threshold{{Color: grey}, {Color: red, Value: new(1.0)}}
	return bargauge.NewPanelBuilder().
		Id(id).Span(width).Height(6).
		Title(f.title).
		Description(f.reading + " The count covers all of the lane's audited rounds, also spoiled ones and those before an edit.").
		Datasource(prometheusSource()).
		DisplayName("${__field.labels.lane} (${__field.labels.scenario})").
		Unit("none").
		Min(0).
		Orientation(common.VizOrientationHorizontal).
		DisplayMode(common.BarGaugeDisplayModeBasic).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps)).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(total.target(0).Instant())
}
