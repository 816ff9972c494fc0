package scan

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/winnow-logs/winnow/engine/internal/grams"
	"github.com/winnow-logs/winnow/engine/internal/lake"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/text"
	"github.com/winnow-logs/winnow/templates"
)

// A bit in a mask stands for each literal and each probe. Any beyond these prove nothing.
const maxLiterals, maxProbes = 64, 64

// bodyTest answers a test on the body for whole shapes at once. Shapes with a
// template are its template arm; those that keep their body, its physical arm.
type bodyTest struct {
	expr     *plan.Expr
	need     need
	literals []literal
	probes   []grams.Probe
	exact    bool    // the test is its one literal, so finding that proves it
	equals   *string // what the body must be, byte for byte

	tested atomic.Int64 // rows that no one slot could decide

	mu       sync.Mutex
	analyses map[*lake.Shape]*analysis // by the first of a slice of shapes
}

type literal struct {
	needle *templates.Needle
	fold   bool
	probes uint64
}

// need is a text.Requirement with its literals as bits.
type need struct {
	literal  uint64
	all, any []need
}

func (n *need) metBy(possible uint64) bool {
	for i := range n.all {
		if !n.all[i].metBy(possible) {
			return false
		}
	}
	for i := range n.any {
		if n.any[i].metBy(possible) {
			return n.literal&^possible == 0
		}
	}
	return len(n.any) == 0 && n.literal&^possible == 0
}

func newBodyTest(expr *plan.Expr) *bodyTest {
	t := &bodyTest{expr: expr, analyses: map[*lake.Shape]*analysis{}}
	requirement := expr.Test.Requires()
	if only, ok := expr.Test.Literal(); ok {
		t.exact, requirement = true, text.Requirement{Literal: &only}
		if only.AtStart && only.AtEnd && !only.Fold {
			t.equals = &only.Text
		}
	}
	t.need = t.compile(requirement)
	return t
}

func (t *bodyTest) compile(requirement text.Requirement) (n need) {
	for _, part := range requirement.All {
		n.all = append(n.all, t.compile(part))
	}
	for _, part := range requirement.Any {
		n.any = append(n.any, t.compile(part))
	}
	if l := requirement.Literal; l != nil && len(t.literals) < maxLiterals {
		compiled := literal{needle: templates.NewNeedle(l.Text, l.Fold, l.AtStart, l.AtEnd), fold: l.Fold}
		probes := grams.Probes(l.Text, l.AtStart, l.AtEnd)
		slices.SortStableFunc(probes, func(a, b grams.Probe) int { return b.Len() - a.Len() })
		for _, probe := range probes[:min(len(probes), maxProbes-len(t.probes))] {
			compiled.probes |= 1 << len(t.probes)
			t.probes = append(t.probes, probe)
		}
		n.literal = 1 << len(t.literals)
		t.literals = append(t.literals, compiled)
	}
	return n
}

// analysis is a bodyTest's view of one slice of shapes.
type analysis struct {
	shapes     []lake.Shape
	claimed    atomic.Int64 // shapes that some worker has taken to judge
	judged     atomic.Int64
	ready      chan struct{} // closed when the fields below are complete
	started    time.Time
	truths     []truth
	facts      []shapeFacts
	took       time.Duration
	candidates []int32 // the shapes on which the test can be true

	mu      sync.Mutex
	refined map[evidence][]truth
}

type shapeFacts struct {
	possible  uint64 // literals that a line may hold
	refutable uint64 // probes that no constant could supply
	inside    uint64 // see templates.Finding
}

// evidence is what a group's filters rule out.
type evidence struct {
	missing    uint64 // probes
	noKeptBody bool   // none equals the literal
}

var keptConstants = []string{"", ""}

func (t *bodyTest) analyse(shapes []lake.Shape) *analysis {
	t.mu.Lock()
	a := t.analyses[&shapes[0]]
	if a == nil || len(a.shapes) < len(shapes) {
		a = &analysis{
			shapes: shapes, ready: make(chan struct{}), started: time.Now(),
			truths: make([]truth, len(shapes)), facts: make([]shapeFacts, len(shapes)), refined: map[evidence][]truth{},
		}
		t.analyses[&shapes[0]] = a
	}
	t.mu.Unlock()
	// Workers reach a file together, so they share its shapes out instead of waiting for the first.
	const share = 32
	for count := int64(len(a.shapes)); a.claimed.Load() < count; {
		if end := a.claimed.Add(share); end-share < count {
			t.judgeShare(a, end-share, min(end, count))
		}
	}
	<-a.ready
	return a
}

func (t *bodyTest) judgeShare(a *analysis, start, end int64) {
	// Deferred, so that a panic leaves no worker waiting.
	defer func() {
		if a.judged.Add(end-start) < int64(len(a.shapes)) {
			return
		}
		for i, outcome := range a.truths {
			if outcome.worthReading() {
				a.candidates = append(a.candidates, int32(i))
			}
		}
		a.took = time.Since(a.started)
		close(a.ready)
	}()
	for i := start; i < end; i++ {
		a.truths[i] = t.judge(&a.shapes[i], &a.facts[i])
	}
}

// isNull reports whether the test is UNKNOWN on rows with that kind of body.
func (t *bodyTest) isNull(kind record.BodyKind) bool {
	return kind == record.AbsentBody || kind == record.StructuredBody && t.expr.Args[0].Field.Kind == record.FieldStringBody
}

func (t *bodyTest) judge(shape *lake.Shape, facts *shapeFacts) truth {
	if t.isNull(shape.Kind) {
		return canBeNull
	}
	constants := keptConstants
	if shape.Template != nil {
		constants = shape.Template.Constants
	}
	switch {
	case len(constants) != len(shape.Slots)+1:
		facts.possible = ^uint64(0)
		return trueOrFalse
	case len(constants) == 1 && t.expr.Test.Match(constants[0]):
		return canBeTrue
	case len(constants) == 1:
		return canBeFalse
	}
	var unsure uint64
	for i, l := range t.literals {
		finding := l.needle.Search(constants, shape.Slots)
		if t.exact && finding.Verdict == templates.Always {
			return canBeTrue
		}
		if t.exact {
			facts.inside = finding.Inside
		}
		if finding.Verdict != templates.Never {
			facts.possible |= 1 << i
		} else if !t.need.metBy(facts.possible | ^uint64(0)<<i<<1) {
			return canBeFalse
		}
		if finding.Unsure {
			unsure |= l.probes
		}
	}
	if !t.exact {
		switch route := t.expr.Test.Along(constants, shape.Slots); {
		case route == nil:
		case route.Start == text.Passes:
			return canBeTrue
		case route.Start == text.Fails:
			return canBeFalse
		}
	}
	for _, l := range t.literals {
		for p := range eachBit(l.probes &^ unsure) {
			if !slices.ContainsFunc(constants, func(c string) bool { return t.probes[p].FitsIn(c, l.fold) }) {
				facts.refutable |= 1 << p
			}
		}
	}
	return trueOrFalse
}

// refine returns each shape's truth given the evidence. Most groups give the same evidence.
func (t *bodyTest) refine(a *analysis, e evidence) []truth {
	if e == (evidence{}) {
		return a.truths
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if truths, known := a.refined[e]; known {
		return truths
	}
	truths := slices.Clone(a.truths)
	for i, facts := range a.facts {
		if truths[i] != trueOrFalse {
			continue
		}
		for n, l := range t.literals {
			if l.probes&e.missing&facts.refutable != 0 {
				facts.possible &^= 1 << n
			}
		}
		if e.noKeptBody && a.shapes[i].Template == nil || !t.need.metBy(facts.possible) {
			truths[i] = canBeFalse
		}
	}
	const mostRemembered = 64
	if len(a.refined) < mostRemembered {
		a.refined[e] = truths
	}
	return truths
}
