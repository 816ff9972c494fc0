package main

import (
	"fmt"
	"slices"
)

// target is a ratio that the project means to keep on ten million rows.
type target struct {
	Name     string  `json:"name"`
	Value    float64 `json:"value"`
	Relation string  `json:"relation"`
	Limit    float64 `json:"limit"`
	Met      bool    `json:"met"`
}

func (r *report) atLeast(name string, value, limit float64) {
	r.Targets = append(r.Targets, target{name, value, "at least", limit, value >= limit})
}

func (r *report) atMost(name string, value, limit float64) {
	r.Targets = append(r.Targets, target{name, value, "at most", limit, value <= limit})
}

// judge works out every target that was measured. tenth is a run on a tenth of the rows, or nil.
func (r *report) judge(tenth *report) {
	winnow := r.Contenders[0]
	if len(r.peers()) > 0 {
		r.atLeast("Fastest peer / Winnow, geometric mean", r.geometricMean(r.speedup), 4)
		worst := r.queries[0]
		for _, q := range r.queries {
			if r.speedup(q) < r.speedup(worst) {
				worst = q
			}
		}
		r.atLeast(fmt.Sprintf("Fastest peer / Winnow, worst query (`%s`)", worst.Name), r.speedup(worst), 1)
	}
	if i := slices.IndexFunc(r.Contenders, func(c *contender) bool { return c.key == "victorialogs" }); i >= 0 {
		theirs := r.Contenders[i].Ingest
		r.atMost("Size / VictoriaLogs's", float64(winnow.Ingest.Bytes)/float64(theirs.Bytes), 1.25)
		r.atMost("Ingest CPU / VictoriaLogs's", winnow.Ingest.CPUSeconds/theirs.CPUSeconds, 1)
	}
	if winnow.Ingest.PeakRSS > 0 {
		r.atMost("Ingest peak RSS, GB", float64(winnow.Ingest.PeakRSS)/1e9, 1)
	}
	if f := r.Extras.Refresh; f != nil {
		r.atMost("Refresh's bytes / first run's", float64(f.Bytes)/float64(max(f.FirstBytes, 1)), 0.05)
	}
	if p := r.Extras.Planning; p != nil {
		r.atMost("Among many templates: `plan_ms` / full scan", p.PlanMS/p.FullScanMS, 0.05)
		// Some templates are only judged during the scan, so this bounds planning from above.
		r.atMost("Among many templates: whole query / full scan", p.QueryMS/p.FullScanMS, 0.05)
	}
	if tenth != nil {
		r.judgeGrowth(winnow, tenth.Contenders[0])
	}
}

func (r *report) judgeGrowth(large, small *contender) {
	prefix := "Growth over a tenth of the rows: "
	if large.Version != small.Version {
		prefix = "Growth over a tenth of the rows (another build): "
	}
	r.atMost(prefix+"ingest CPU", large.Ingest.CPUSeconds/small.Ingest.CPUSeconds, 11)
	var largeMemory, smallMemory int64
	for _, q := range r.queries {
		limit := 11.0
		if q.Name == "newest" || q.Class == "needle" && q.Name != "contains_fragment" {
			limit = 3
		}
		after, before := large.Queries[q.Name], small.Queries[q.Name]
		r.atMost(prefix+"`"+q.Name+"`", after.WarmMS/before.WarmMS, limit)
		largeMemory, smallMemory = max(largeMemory, after.Memory), max(smallMemory, before.Memory)
	}
	r.atMost(prefix+"the most query memory", float64(largeMemory)/float64(max(smallMemory, 1)), 2)
}
