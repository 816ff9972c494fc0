package oracle

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"
)

// The answers here are worked out from the language reference, so they check the checker.
func TestValues(t *testing.T) {
	r := row{Record: &Record{Level: "error", Body: "a=1 b=2 b=3", Attrs: map[string]any{"id": "007", "n": int64(7), "word": "x"}}}
	failing := Compare(Arithmetic(Lit(1), "/", Lit(0)), ">", Lit(0))
	for _, c := range []struct {
		e    Expr
		want any
	}{
		{Compare(Attr("id"), "==", Lit(7)), true},
		{Compare(Attr("id"), "==", Lit("7")), false},
		{Compare(Attr("id"), "==", Attr("n")), true},
		{Compare(Attr("word"), ">", Lit(0)), nil},
		{Compare(Attr("word"), ">", Attr("n")), true},
		{In(Lit(1), Lit(2), Lit(nil)), nil},
		{In(Lit(nil)), false},
		{Or(failing, Lit(true)), true},
		{And(failing, Lit(nil)), ErrRow},
		{Arithmetic(Lit(7), "/", Lit(2)), 3.5},
		{Arithmetic(Lit(-7), "%", Lit(2)), int64(-1)},
		{Arithmetic(Lit(int64(math.MaxInt64)), "+", Lit(1)), ErrRow},
		{Cast(Lit("-2.9"), Int), int64(-2)},
		{TryCast(Attr("word"), Int), nil},
		{Severity("<=", "error"), true},
		{Severity(">", "error"), false},
		{IContains(Lit("ſK"), "sk"), true},
		{Pattern{"", "x", " b=", "y", ""}.Capture("y"), "2 b=3"},
	} {
		got, err := c.e.eval(r)
		if errors.Is(err, ErrRow) {
			got = ErrRow
		}
		if got != c.want {
			t.Errorf("%s is %#v, want %#v", c.e, got, c.want)
		}
	}
}

func TestQuery(t *testing.T) {
	var records []Record
	for i, v := range []any{int64(1), "10", nil, 2.5, "x"} {
		records = append(records, Record{Time: time.Unix(60, 0).UTC(), Service: "ab"[i%2:][:1], Attrs: map[string]any{"v": v}})
	}
	q := Select(Param("all", true)).
		Aggregate([]Measure{Count, {"sum", Attr("v"), "total"}}, Service.As("s")).
		Sort(Key{Column("total", Number), true})
	rows, err := q.Run(records)
	got := fmt.Sprint(q.Text, q.Params, rows, err)
	if want := "$all | count as n, sum(attr.v) as total by service as s | sort total descmap[all:true] [[b 2 12.5] [a 3 1]] <nil>"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if back, err := ParseRecord(records[3].JSON()); err != nil || !reflect.DeepEqual(back, records[3]) {
		t.Errorf("%s reads back as %+v, %v", records[3].JSON(), back, err)
	}
}
