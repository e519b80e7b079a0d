package view

import (
	"cmp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/retrylab/retrylab/internal/report"
)

const (
	maxLabel  = 36
	minColumn = 10
	maxColumn = 32
	gutter    = 2
)

// scoreboard prints the lanes side by side, in as few tables of equal size as fit.
func (s *screen) scoreboard(r *report.Report) {
	lanes := r.Lanes
	if len(lanes) == 0 {
		return
	}
	sections := Scoreboard(r)
	label := 0
	for _, section := range sections {
		label = max(label, len(section.Title))
		for _, f := range section.Rows {
			label = max(label, min(len(indent+f.Label), maxLabel))
		}
	}
	available := Width - label - gutter
	tables := ceilDiv(len(lanes), available/(minColumn+gutter))
	across := ceilDiv(len(lanes), tables)
	column := min(available/across-gutter, maxColumn)
	for from := 0; from < len(lanes); from += across {
		s.blank()
		s.table(sections, lanes, from, min(from+across, len(lanes)), label, column)
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (s *screen) table(sections []Section, lanes []report.Lane, from, to, label, column int) {
	t := table.NewWriter()
	style := table.StyleLight
	style.Options = table.Options{SeparateHeader: true}
	style.Box.PaddingLeft, style.Box.PaddingRight = "", strings.Repeat(" ", gutter)
	style.Format.Header = text.FormatDefault
	t.SetStyle(style)

	header, columns := table.Row{""}, []table.ColumnConfig{{Number: 1, WidthMin: label}}
	for i, l := range lanes[from:to] {
		header = append(header, s.cell(l.Name, column, strong))
		columns = append(columns, table.ColumnConfig{
			Number: i + 2, WidthMin: minColumn,
			Align: text.AlignRight, AlignHeader: text.AlignRight, VAlignHeader: text.VAlignBottom,
		})
	}
	t.AppendHeader(header)
	t.SetColumnConfigs(columns)

	for _, section := range sections {
		t.AppendRow(table.Row{s.paint(strong, string(section.Title))})
		for _, f := range section.Rows {
			row := table.Row{indent + truncateStart(f.Label, label-len(indent))}
			for _, cell := range f.Cells[from:to] {
				switch {
				case cell.Zero:
					row = append(row, s.paint(faint, cmp.Or(cell.Text, "-")))
				case cell.Harm:
					row = append(row, s.cell(crossMark+" "+cell.Text, column, bad))
				default:
					row = append(row, s.cell(cell.Text, column, plain))
				}
			}
			t.AppendRow(row)
		}
	}
	for line := range strings.SplitSeq(t.Render(), "\n") {
		if rule, isRule := strings.CutSuffix(line, strings.Repeat(style.Box.MiddleHorizontal, gutter)); isRule {
			line = s.paint(faint, rule)
		}
		s.line(line)
	}
}

func (s *screen) cell(content string, width int, t tone) string {
	return join(wrap(sanitize(content), width), func(line string) string { return s.paint(t, line) }, "\n")
}

// truncateStart keeps the end of a setting's key, which tells it from its neighbours.
func truncateStart(key string, width int) string {
	if len(key) <= width {
		return key
	}
	return "…" + key[len(key)-width+1:]
}
