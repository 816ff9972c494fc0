package ourios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/tests/ourioslake"
)

func TestLiteralWildcard(t *testing.T) {
	long := strings.Repeat("word ", 60) // pushes what follows out of the audit event's sample
	for name, lines := range map[string][]string{
		"in the sample":        {"copy 10.0.0.1 to <*> in 7 ms", "copy 10.0.0.2 to <*> in 8 ms"},
		"beside a widening":    {"glob <*> is in a good state", "glob <*> is in a poor state"},
		"widened itself":       {"glob <*> is in a good state", "glob *.go is in a good state", "glob <*> is in a good state"},
		"past the sample":      {"7 " + long + "<*> end"},
		"slot past the sample": {long + "42 end"},
		"cut by the sample":    {strings.Repeat("x", 253) + " <*> end"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ingest(lines...)
			lake := f.open()
			lake.expect("true", lines...)
			lake.expect(`"<*>" | count`, fmt.Sprint(strings.Count(strings.Join(lines, ""), "<*>")))
		})
	}
	t.Run("with a slot, past the sample", func(t *testing.T) {
		f := newFixture(t)
		f.ingest(long + "<*> 42")
		f.open().refuses(`"<*> 42"`, "template 1 v1", "literal <*>")
	})
}

func TestReusedID(t *testing.T) {
	f := newFixture(t)
	f.ingest("payment 3 accepted")
	f.restart()
	f.ingest("disk 3 has failed")
	lake := f.open()
	lake.expectNotice(lake.expect("true", "payment 3 accepted", "disk 3 has failed"), "reused template id 1", false)
	lake.expect(`"payment"`, "payment 3 accepted")

	// Another process may still be using the first meaning, and this row fits both.
	f.restart()
	f.next = noon.Add(time.Hour)
	f.ingest("order 3 shipped")
	lake.refuses("true", "template 1 v1", "payment <*> accepted", "order <*> shipped")
	lake.refuses(`"no such text" | count`, "reused")
	lake.expect("| count", "3")
	if got := rows(lake.ask(engine.Request{Expr: `"payment"`, To: f.next.Add(-time.Minute)})); len(got) != 1 {
		t.Errorf("before the second reuse: %q", got)
	}
}

func TestReusedIDWhoseFirstEventIsLost(t *testing.T) {
	f := newFixture(t)
	must(f.WriteData(ourioslake.Layout{}, f.mine("payment 3 accepted")...))(t)
	f.restart()
	f.ingest("disk 3 failed")
	f.open().refuses(`"payment"`, "template 1 v1", "newer")
}

func TestMissingTemplate(t *testing.T) {
	f := newFixture(t)
	f.ingest("service has started")
	rows := f.mine("user 7 logged in")
	rows[0].Service = "login"
	rows = append(rows, f.mine("service has started")...)
	unflushed := f.TakeEvents()
	f.write(ourioslake.Layout{}, rows...)
	lake := f.open()
	for _, expr := range []string{"true", `"logged"`, `body == "user 7 logged in"`, `not "logged" | count`, "| count by body"} {
		lake.refuses(expr, "template 2 v1", "audit stream", ".parquet")
	}
	lake.expect("| count", "3")
	lake.expect(`service == "api" and "started" | count`, "2")

	f.audit(unflushed...)
	lake.expect(`"logged"`, "user 7 logged in")
}

func TestLostCreationIsRecoveredFromAWidening(t *testing.T) {
	f := newFixture(t)
	lines := []string{"cache east holds 7 keys now", "cache west holds 8 keys now"}
	rows := f.mine(lines...)
	f.audit(f.TakeEvents()[1])
	f.write(ourioslake.Layout{}, rows...)
	f.open().expect("true", lines...)
}

func TestRowsThatCannotBeRendered(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*ourioslake.Row)
		cause string
	}{
		"too few parameters":      {func(r *ourioslake.Row) { r.Params = nil }, "does not fit"},
		"too few separators":      {func(r *ourioslake.Row) { r.Separators = r.Separators[1:] }, "does not fit"},
		"overflow without body":   {func(r *ourioslake.Row) { r.Params[0].Type = 7 }, "stored body"},
		"lossy without body":      {func(r *ourioslake.Row) { r.Lossy = true }, "stored body"},
		"structured without body": {func(r *ourioslake.Row) { r.BodyKind = 1 }, "stored body"},
		"structured, not JSON":    {func(r *ourioslake.Row) { r.BodyKind, r.Body = 1, new(`{"intValue":`) }, "OTLP JSON"},
		"unknown kind":            {func(r *ourioslake.Row) { r.BodyKind = 3 }, "body_kind 3"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			rows := f.mine("user 7 logged in", "user 8 logged in")
			c.spoil(&rows[1])
			f.write(ourioslake.Layout{}, rows...)
			f.open().refuses("true", c.cause)
			f.open().refuses(`"not in the template" | count`, c.cause)
		})
	}
}

func TestSlotNumbersSurviveWidening(t *testing.T) {
	f := newFixture(t)
	f.ingest("cache east holds 7 keys now", "cache west holds 8 keys now", "cache "+strings.Repeat("x", 300)+" holds 9 keys now")
	lake := f.open()
	lake.expect("template_id == 1 | project param(0), length(param(1))", "7 4", "8 4", "9 300")
	lake.expect(`template_id == 1 and param(1) == "east"`, "cache east holds 7 keys now")
	lake.expect(`"OVERFLOW"`)
}

func TestManySlotsAndSpacings(t *testing.T) {
	f := newFixture(t)
	var lines []string
	for n := range 9 {
		lines = append(lines, "values"+strings.Repeat(" 1", 400)+strings.Repeat("\u00a0", n)+fmt.Sprintf("\t%d end", n))
	}
	f.ingest(lines...)
	lake := f.open()
	lake.expect("true", lines...)
	for n, line := range lines {
		lake.expect(fmt.Sprintf("body == `%s`", line), line)
		lake.expect(fmt.Sprintf(`"\t%d en"`, n), line)
		lake.expect(fmt.Sprintf("template_id == 1 and param(400) == %d", n), line)
	}
}

func TestAliases(t *testing.T) {
	f := newFixture(t)
	f.ingest("one", "two 2", "three 3 3", "four 4 4 4")
	lake := f.open()
	alias := func(kind int32, representative uint64, members ...uint64) {
		f.audit(ourioslake.Event{Kind: kind, Representative: representative, Members: members})
	}
	lake.expect("resolves_to(1)", "one")
	alias(ourioslake.AliasAsserted, 2, 1)
	lake.expect("resolves_to(1)", "one", "two 2")
	alias(ourioslake.AliasAsserted, 3, 4)
	alias(ourioslake.AliasAsserted, 4, 2)
	lake.expect("resolves_to(3)", "one", "two 2", "three 3 3", "four 4 4 4")
	alias(ourioslake.AliasRetracted, 1, 4)
	lake.expect("resolves_to(1)", "one")
	lake.expect("resolves_to(3)", "two 2", "three 3 3")
	alias(ourioslake.AliasRetracted, 3)
	lake.expect("resolves_to(2)", "two 2")

	// Events count in order of time, whatever file they are in, and unknown kinds not at all.
	f.audit(ourioslake.Event{Time: noon, Kind: ourioslake.AliasAsserted, Representative: 1, Members: []uint64{4}}, ourioslake.Event{Kind: 99})
	lake.expect("resolves_to(1)", "one")
}

func TestOnlyNewAuditFilesAreRead(t *testing.T) {
	f := newFixture(t)
	f.ingest("service has started")
	lake := f.open()
	bytesRead := func() int64 { return must(lake.try(engine.Request{Expr: `"absent" | count`}))(t).Stats.BytesRead }
	if cold, warm := bytesRead(), bytesRead(); cold == 0 || warm != 0 {
		t.Errorf("read %d bytes, then %d; want some, then none", cold, warm)
	}
	f.mine("user 7 logged in")
	size := must(os.Stat(f.audit(f.TakeEvents()...)))(t).Size()
	if got := bytesRead(); got != size {
		t.Errorf("read %d bytes after a new audit file of %d", got, size)
	}
}

func TestTenantsStayApart(t *testing.T) {
	acme := newFixture(t)
	shop := &fixture{Lake: ourioslake.New(acme.Dir, "shop"), t: t, next: noon}
	acme.ingest("acme 1 secret") // the same ids, file names and sizes
	stray := shop.ingest("shop 1 secret")
	var group sync.WaitGroup
	for _, f := range []*fixture{acme, shop, acme, shop} {
		lake := f.open()
		group.Go(func() {
			for range 20 {
				result, err := lake.try(engine.Request{Expr: `"secret" | project body, template`})
				if want := fmt.Sprintf("[%s 1 secret %[1]s <*> secret]", f.Tenant); err != nil || fmt.Sprint(rows(result)) != want {
					t.Errorf("%s: got %v, %v", f.Tenant, result, err)
				}
			}
		})
	}
	group.Wait()

	succeed(t, os.Rename(stray, filepath.Join(acme.HourDir(noon), "copied.parquet")))
	acme.open().refuses("true", "copied.parquet", "tenant")
	open(t, engine.Options{Lake: acme.Dir, Tenant: "nobody"}).refuses("true", "unknown tenant", "nobody")
}

func TestWordsRuleOutRowGroups(t *testing.T) {
	f := newFixture(t)
	f.ingest("block blk_1111111111111 was moved", "block blk_9999999999999 was moved")
	f.ingest("block blk_1919191919191 was moved", "kept\x00 blk_1199119911991")
	structured := ourioslake.Row{Time: f.next, BodyKind: 1, Body: new(`{"stringValue":"blk_\u00391199119911991"}`)}
	f.write(plain, append(f.mine("block blk_9191919191919 was moved"), structured)...)
	lake := f.open()
	for needle, want := range map[string]string{
		"k_9999999999":          "block blk_9999999999999 was moved",
		"blk_1919191919191 was": "block blk_1919191919191 was moved",
		"blk_1199119911":        "kept\x00 blk_1199119911991",
		"blk_91199119911":       `"blk_91199119911991"`,
	} {
		if stats := lake.expect(fmt.Sprintf("%q", needle), want).Stats; stats.RowGroupsScanned != 1 {
			t.Errorf("%s: scanned %d row groups, want 1", needle, stats.RowGroupsScanned)
		}
	}
	f.ingest("block\u00a0blk_1111111111111 was moved")
	lake.expect("`block\u00a0blk_11111` | count", "1")
}
