package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow-logs/winnow/tests/host"
)

// corpus is what the generator writes: the logs, and queries with their right answers.
type corpus struct {
	logs     string // the path of the file
	Rows     int
	From, To time.Time
	Queries  []*query
}

type query struct {
	Name, Class      string
	DSL, LogsQL, SQL string
	Matches          int
	Newest, Oldest   time.Time // of the lines returned
}

const pageSize = 1000

func (q *query) returnsLines() bool { return strings.Contains(q.DSL, "| limit") }

func (c *corpus) query(name string) *query {
	return c.Queries[slices.IndexFunc(c.Queries, func(q *query) bool { return q.Name == name })]
}

func makeCorpus(ctx context.Context, s settings) (*corpus, error) {
	dir := filepath.Join(s.folder(s.rows), "corpus")
	queries := filepath.Join(dir, "queries.json") // written last
	if !exists(queries) {
		shared := filepath.Join(host.Root(), "..", "shared")
		generator := filepath.Join(shared, "bench", "makecorpus.go")
		if !exists(generator) {
			return nil, fmt.Errorf("the corpus is made by %s, which is not there", generator)
		}
		log.Printf("making a corpus of %d rows", s.rows)
		err := command(ctx, "go", "run", generator, "-loghub", filepath.Join(shared, "loghub"),
			"-rows", strconv.Itoa(s.rows), "-seed", strconv.Itoa(s.seed), "-out", dir).Run()
		if err != nil {
			return nil, fmt.Errorf("make the corpus: %w", err)
		}
	}
	c := &corpus{logs: filepath.Join(dir, "logs.ndjson")}
	return c, readJSON(queries, c)
}

// answer is a result in the form that every system's is checked in.
type answer struct {
	Times    []time.Time // of lines, in order
	Counts   []int       // of groups
	Averages []float64
}

func (a *answer) check(q *query) error {
	if !q.returnsLines() {
		total := 0
		for _, count := range a.Counts {
			total += count
		}
		if total != q.Matches {
			return fmt.Errorf("wrong answer: the counts add up to %d, not %d", total, q.Matches)
		}
		return nil
	}
	switch want := min(q.Matches, pageSize); {
	case len(a.Times) != want:
		return fmt.Errorf("wrong answer: %d lines, not %d", len(a.Times), want)
	case !slices.IsSortedFunc(a.Times, func(a, b time.Time) int { return b.Compare(a) }):
		return fmt.Errorf("wrong answer: the %d lines are not newest first", want)
	case want > 0 && (!a.Times[0].Equal(q.Newest) || !a.Times[want-1].Equal(q.Oldest)):
		return fmt.Errorf("wrong answer: lines from %v to %v, not %v to %v", a.Times[want-1], a.Times[0], q.Oldest, q.Newest)
	}
	return nil
}

// agrees compares what the corpus has no answer for: every line's time and every group's values.
func (a *answer) agrees(b *answer) bool {
	sorted := func(counts []int) []int { // a chart fills empty buckets with 0
		return slices.DeleteFunc(slices.Sorted(slices.Values(counts)), func(n int) bool { return n == 0 })
	}
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-9*math.Abs(y) }
	return slices.EqualFunc(a.Times, b.Times, time.Time.Equal) && slices.Equal(sorted(a.Counts), sorted(b.Counts)) &&
		slices.EqualFunc(slices.Sorted(slices.Values(a.Averages)), slices.Sorted(slices.Values(b.Averages)), near)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}
