package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/trino"
)

// Below this, a scan here ends about as soon as Trino has planned one.
const defaultAutoBytes = 1 << 30

// client is nil for the embedded engine.
func (o TrinoOptions) client() (*trino.Client, error) {
	switch {
	case o.Engine == "" || o.Engine == "embedded":
		return nil, nil //nolint:nilnil // no cluster is needed
	case o.Engine != "trino" && o.Engine != "auto":
		return nil, fmt.Errorf("unknown engine %q; use embedded, trino or auto", o.Engine)
	case o.URL == "":
		return nil, fmt.Errorf("the %s engine needs the URL of a Trino cluster", o.Engine)
	default:
		return trino.NewClient(o.URL, o.Password, o.Token)
	}
}

func (e *Engine) trinoTable(kind string) (trino.Table, error) {
	return e.trino.Table(e.bucket.URL(), e.options.Tenant, kind == "ourios")
}

// useTrino lets the run's scans go to the cluster, if there is one.
func (r *run) useTrino() error {
	if r.trino == nil {
		return nil
	}
	table, err := r.trinoTable(r.kind)
	r.remote = &trino.Remote{
		Client: r.trino, Table: table, Bucket: r.bucket, Notify: r.notify,
		Auto: r.options.Trino.Engine == "auto", AutoBytes: cmp.Or(r.options.Trino.AutoBytes, defaultAutoBytes),
	}
	return err
}

// reportTrino names the engine that was in charge. Under "trino" it may have had nothing left to scan.
func (r *run) reportTrino() {
	if r.remote == nil || r.remote.Auto && r.remote.Counters == nil {
		return
	}
	stats := &r.result.Stats
	if stats.Engine, stats.Trino = "trino", r.remote.Counters; stats.Trino == nil {
		stats.Trino = map[string]int64{"statements": 0}
	}
}

// SetUpTrino returns the SQL that defines the tenant's table in Trino, or brings
// it up to date. With apply, it runs the statements that are needed, and returns
// those. The Engine's options must name the trino or the auto engine.
func (e *Engine) SetUpTrino(ctx context.Context, apply bool) ([]string, error) {
	if e.trino == nil {
		return nil, errors.New("setting up Trino needs the trino or the auto engine")
	}
	snapshot, kind, err := e.snapshot(ctx, math.MinInt64, math.MaxInt64, new(lake.Meter))
	if err != nil {
		return nil, err
	}
	table, err := e.trinoTable(kind)
	if err != nil {
		return nil, err
	}
	definition, err := table.Define(ctx, snapshot.Files)
	switch {
	case err != nil:
		return nil, err
	case apply:
		return e.trino.Apply(ctx, definition)
	default:
		return definition.Statements(), nil
	}
}
