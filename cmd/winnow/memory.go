package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// writerMemory is enough for one tenant that is written and compacted at full speed.
const writerMemory = 400 << 20

// limitMemory has the collector keep the process near writerMemory until ctx ends.
// The limit follows what is really in use, so more tenants or heavier input cost memory and not endless collections.
func limitMemory(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ctx.Err() == nil && os.Getenv("GOMEMLIMIT") == "" {
		metrics.Read(live)
		debug.SetMemoryLimit(max(writerMemory, int64(live[0].Value.Uint64())*3/2))
		time.Sleep(time.Second)
	}
}
