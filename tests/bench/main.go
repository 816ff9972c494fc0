// Command bench loads one corpus into Winnow and its peers, checks every answer
// and times the queries side by side. docs/benchmark.md lists its settings.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/winnow-logs/winnow/tests/host"
)

const fullRows = 10_000_000

// The steps that BENCH_SKIP can leave out.
const (
	stepIngest    = "ingest" // keep the lakes that an earlier build of Winnow wrote
	stepOurios    = "ourios"
	stepFirst     = "first"
	stepExtras    = "extras"
	stepTemplates = "templates"
	stepWinnow    = "winnow" // only load the others
)

var peerNames = []string{"victorialogs", "clickhouse", "duckdb"}

type settings struct {
	dir              string
	rows, seed, runs int
	peers, skip      []string
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func readSettings() (s settings, err error) {
	number := func(name string, fallback int) int {
		n, failure := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
		if failure != nil || n < 1 {
			err = errors.Join(err, fmt.Errorf("%s must be a positive whole number", name))
		}
		return n
	}
	list := func(name string, known, fallback []string) []string {
		value, set := os.LookupEnv(name)
		if !set {
			return fallback
		}
		items := strings.Fields(strings.ReplaceAll(strings.ToLower(value), ",", " "))
		for _, item := range items {
			if !slices.Contains(known, item) {
				err = errors.Join(err, fmt.Errorf("%s: %q is not one of %s", name, item, strings.Join(known, ", ")))
			}
		}
		return items
	}
	s = settings{
		rows: number("BENCH_ROWS", fullRows), seed: number("BENCH_SEED", 1), runs: number("BENCH_RUNS", 7),
		peers: list("BENCH_PEERS", peerNames, peerNames),
		skip:  list("BENCH_SKIP", []string{stepIngest, stepOurios, stepFirst, stepExtras, stepTemplates, stepWinnow}, nil),
	}
	dir, failure := filepath.Abs(cmp.Or(os.Getenv("BENCH_DIR"), filepath.Join(host.Root(), ".cache", "bench")))
	s.dir = dir
	return s, errors.Join(err, failure)
}

func (s settings) skips(step string) bool { return slices.Contains(s.skip, step) }

// folder holds everything about the corpus of that many rows.
func (s settings) folder(rows int) string {
	return filepath.Join(s.dir, fmt.Sprintf("rows-%d-seed-%d", rows, s.seed))
}

func run(ctx context.Context) error {
	s, err := readSettings()
	if err != nil {
		return err
	}
	c, err := makeCorpus(ctx, s)
	if err != nil {
		return err
	}
	contenders, w, err := gather(ctx, s)
	if err != nil {
		return err
	}
	r := newReport(s, c)
	for _, contender := range contenders {
		if err := contender.prepare(ctx, s, c); err != nil {
			return fmt.Errorf("load %s: %w", contender.Name, err)
		}
		r.Contenders = append(r.Contenders, contender)
	}
	if w == nil {
		return nil
	}
	if err := timeWarm(ctx, s, c, contenders); err != nil {
		return err
	}
	if !s.skips(stepFirst) {
		if err := timeFirst(ctx, c, contenders); err != nil {
			return err
		}
	}
	// What has been measured is worth reporting even if an extra fails.
	failure := w.measureExtras(ctx, s, c, contenders[0].dir, &r.Extras)
	return errors.Join(failure, r.publish(s))
}

// gather puts Winnow first.
func gather(ctx context.Context, s settings) (contenders []*contender, w *winnow, err error) {
	if !s.skips(stepWinnow) {
		log.Print("building Winnow")
		if w, err = buildWinnow(s.folder(s.rows)); err != nil {
			return nil, nil, err
		}
		contenders = append(contenders, &contender{Name: "Winnow", key: "winnow", Version: w.build, system: w})
	}
	if !s.skips(stepOurios) {
		contenders = append(contenders, &contender{Name: "Winnow, Ourios schema", key: "ourios", system: ouriosCopy{w}})
	}
	for _, name := range peerNames {
		if !slices.Contains(s.peers, name) {
			continue
		}
		peer, err := install(ctx, name, filepath.Join(s.dir, "peers"))
		if err != nil {
			return nil, nil, fmt.Errorf("install %s: %w", name, err)
		}
		peer.key, peer.Peer = name, true
		contenders = append(contenders, peer)
	}
	return contenders, w, nil
}

func install(ctx context.Context, name, dir string) (*contender, error) {
	if name == "victorialogs" {
		return installVictoriaLogs(ctx, dir)
	}
	return installPythonPeer(ctx, name, dir)
}
