// Package engine answers log queries from a lake of Parquet files on disk or
// S3, written by Winnow or by Ourios.
//
//	e, err := engine.Open(ctx, engine.Options{Lake: "./lake"})
//	...
//	result, err := e.Query(ctx, engine.Request{Expr: `"timeout" | count by service`})
//	...
//	defer result.Close()
//
// A query gives the answer that rendering and testing every row would give, or
// it fails and says why.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/winnow-logs/winnow/engine/internal/bucket"
	"github.com/winnow-logs/winnow/engine/internal/cache"
	"github.com/winnow-logs/winnow/engine/internal/dsl"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/native"
	"github.com/winnow-logs/winnow/engine/internal/ourios"
	"github.com/winnow-logs/winnow/engine/internal/trino"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

// QueryError is a mistake in a query's text or parameters, with its position.
type QueryError = dsl.Error

// ErrBudget marks a query that needed more memory than it was given.
var ErrBudget = vec.ErrBudget

// The caches are shared by the whole process, so their limits hold however many
// lakes are open. Keys carry the lake and the tenant.
var (
	storedCache = cache.New(256 << 20) // footers, summaries, filters, templates and remote pages
	resultCache = cache.New(64 << 20)
	queryCache  = cache.New(16 << 20)
)

// Engine queries one tenant of one lake. It is safe for concurrent use.
type Engine struct {
	options Options
	bucket  bucket.Bucket
	trino   *trino.Client // nil for the embedded engine
	found   atomic.Pointer[catalog]
}

type catalog struct {
	lake.Catalog
	kind string
}

// Open checks the options and reads nothing: a lake that is missing fails each
// query, until it appears.
func Open(_ context.Context, options Options) (*Engine, error) {
	options.Tenant = cmp.Or(options.Tenant, "default")
	if _, err := bucket.EscapeTenant(options.Tenant); err != nil {
		return nil, err
	}
	b, err := bucket.Open(options.Lake, bucket.S3Options(options.S3))
	if err != nil {
		return nil, err
	}
	cluster, err := options.Trino.client()
	if err != nil {
		return nil, err
	}
	return &Engine{options: options, bucket: b, trino: cluster}, nil
}

// snapshot pins the files that overlap a range, and says which kind of lake holds them.
func (e *Engine) snapshot(ctx context.Context, from, to int64, meter *lake.Meter) (*lake.Snapshot, string, error) {
	c := e.found.Load()
	if c == nil {
		var err error
		if c, err = e.detect(ctx); err != nil {
			return nil, "", err
		}
		e.found.Store(c)
	}
	snapshot, err := c.Snapshot(ctx, from, to, meter)
	if errors.Is(err, lake.ErrUnknownTenant) || errors.Is(err, bucket.ErrNoLake) {
		e.found.Store(nil) // whatever appears here later may be of the other kind
	}
	return snapshot, c.kind, err
}

func (e *Engine) detect(ctx context.Context) (*catalog, error) {
	if isNative, err := native.Detect(ctx, e.bucket); err != nil {
		return nil, err
	} else if isNative {
		return &catalog{native.NewCatalog(e.bucket, e.options.Tenant, storedCache), "native"}, nil
	}
	if isOurios, err := ourios.Detect(ctx, e.bucket); err != nil {
		return nil, err
	} else if isOurios {
		return &catalog{ourios.NewCatalog(e.bucket, e.options.Tenant, storedCache), "ourios"}, nil
	}
	return nil, fmt.Errorf("%s is not a lake: it holds neither Winnow's winnow.json nor Ourios's data folder; check the path, or run winnow ingest", e.bucket.URL())
}

// parse returns a query's tree, which is immutable: each run binds its own values, time and templates.
func parse(text string, useCache bool) (query *dsl.Query, cached bool, err error) {
	key := cache.Key{Name: text}
	if query, cached = cache.Get[*dsl.Query](queryCache, key); cached && useCache {
		return query, true, nil
	}
	const treeBytesPerByte = 32
	if query, err = dsl.Parse(text); err == nil && useCache {
		cache.Put(queryCache, key, query, treeBytesPerByte*int64(len(text)))
	}
	return query, false, err
}
