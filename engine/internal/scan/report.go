package scan

import (
	"fmt"
	"time"

	"github.com/winnow-logs/winnow/templates"
)

// Report is the work that a scan did.
type Report struct {
	Files, FilesPruned        int64
	Groups, Scanned, Cached   int64
	Pruned                    [notPruned]int64 // by Cause
	RowsExamined, RowsMatched int64
	// Templates counts the template versions that some body test could not rule out.
	Templates int64
	// Compiling is the time spent judging body tests against templates, which happens as files are reached.
	Compiling time.Duration
	// SkippedUnspecified says that a severity floor passed over rows that have no severity.
	SkippedUnspecified bool
	Arms               []string // how each body test compiled
}

// Report sums up a scan that has finished.
func (s *Scan) Report() Report {
	r := Report{
		Files: int64(len(s.fileScanned)), Groups: int64(len(s.groups)), Scanned: s.scanned.Load(), Cached: s.cached.Load(),
		RowsExamined: s.rowsExamined.Load(), RowsMatched: s.rowsMatched.Load(), SkippedUnspecified: s.skippedUnspecified.Load(),
	}
	for cause := range r.Pruned {
		r.Pruned[cause] = s.pruned[cause].Load()
	}
	for i := range s.fileScanned {
		if !s.fileScanned[i].Load() {
			r.FilesPruned++
		}
	}
	const mostExplained = 20
	matched := map[templates.Key]bool{}
	for i, t := range s.bodyTests {
		for _, a := range t.analyses {
			r.Compiling += a.took
		}
		if arms := t.explain(matched); i < mostExplained {
			r.Arms = append(r.Arms, arms)
		}
	}
	r.Templates = max(int64(len(matched)), s.remoteTemplates)
	return r
}

func (t *bodyTest) explain(matched map[templates.Key]bool) string {
	byKey, physical := map[templates.Key]truth{}, "not needed, as no kept body in range can match"
	for _, a := range t.analyses {
		for i, outcome := range a.truths {
			switch {
			case outcome&canBeTrue == 0:
			case a.shapes[i].Template == nil:
				physical = "kept bodies are tested as stored"
			default:
				byKey[a.shapes[i].Key] |= outcome
			}
		}
	}
	always := 0
	for key, outcome := range byKey {
		matched[key] = true
		if outcome == canBeTrue {
			always++
		}
	}
	return fmt.Sprintf("%s: template arm: %d always match, %d may match, the rest never do; physical arm: %s",
		t.expr.Source, always, len(byKey)-always, physical)
}
