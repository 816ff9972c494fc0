package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/winnow-logs/winnow/tests/ourioslake"
)

// ouriosCopy is Winnow reading the corpus as Ourios would have left it after
// compaction, with the three attributes that the queries use promoted.
type ouriosCopy struct{ *winnow }

type logLine struct {
	TS                                    time.Time
	Service, Level, Host, Component, Body string
	TraceID                               string `json:"trace_id"`
	Status                                int64
	DurationMS                            float64 `json:"duration_ms"`
}

var severities = map[string]int32{"debug": 5, "info": 9, "warn": 13, "error": 17, "fatal": 21}

func (l *logLine) row() ourioslake.Row {
	row := ourioslake.Row{Time: l.TS, Service: l.Service, Severity: severities[l.Level], SeverityText: l.Level, TraceID: l.TraceID}
	for _, a := range []ourioslake.Attribute{
		{Key: "host", Value: l.Host}, {Key: "component", Value: l.Component},
		{Key: "status", Value: l.Status}, {Key: "duration_ms", Value: l.DurationMS},
	} {
		if a.Value != "" && a.Value != int64(0) && a.Value != 0.0 {
			row.Attributes = append(row.Attributes, a)
		}
	}
	return row
}

// load reports no usage, as the writer is not Ourios's.
func (ouriosCopy) load(ctx context.Context, c *corpus, dir string) (usage, error) {
	logs, err := os.Open(c.logs)
	if err != nil {
		return usage{}, err
	}
	defer logs.Close()
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // an hour of rows is many pointers to follow
	lake := ourioslake.New(dir, "default")
	var rows []ourioslake.Row
	for decoder := json.NewDecoder(bufio.NewReader(logs)); ctx.Err() == nil; {
		var line logLine
		if err := decoder.Decode(&line); err == io.EOF {
			return usage{}, writeHour(lake, rows)
		} else if err != nil {
			return usage{}, err
		}
		if len(rows) > 0 && !line.TS.Truncate(time.Hour).Equal(rows[0].Time.Truncate(time.Hour)) {
			if err := writeHour(lake, rows); err != nil {
				return usage{}, err
			}
			rows = rows[:0]
		}
		rows = append(rows, lake.Mine(line.row(), line.Body))
	}
	return usage{}, ctx.Err()
}

func writeHour(lake *ourioslake.Lake, rows []ourioslake.Row) error {
	const groupsPerFile, rowsPerMiB = 8, 50_000
	if _, err := lake.WriteAudit(lake.TakeEvents()...); err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b ourioslake.Row) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), a.Time.Compare(b.Time))
	})
	path, err := lake.WriteData(ourioslake.Layout{
		Sorted:   true,
		Promoted: map[string]string{"host": "string", "status": "i64", "duration_ms": "f64"},
		Options:  []parquet.WriterOption{parquet.MaxRowsPerRowGroup(int64(max(rowsPerMiB, len(rows)/groupsPerFile+1)))},
	}, rows...)
	if err != nil {
		return err
	}
	return ourioslake.WriteManifest(2, path)
}
