package plugin

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/winnow-logs/winnow/engine"
)

func TestLinesThatSharePartOfTheirLabelsKeepTheirOwn(t *testing.T) {
	labels := []engine.Label{{Name: "a", Value: "1"}, {Name: "b\n", Value: "\xff\"é"}}
	frame, err := linesFrame([]engine.Line{{Labels: labels[:1]}, {Labels: labels}, {Labels: labels[:1], TemplateID: 7}, {}}, nil, func(int64) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	for row, want := range []string{
		`{"a":"1","template_id":"0"}`,
		`{"a":"1","b\n":"\ufffd\"é","template_id":"0"}`,
		`{"a":"1","template_id":"7"}`,
		`{"template_id":"0"}`,
	} {
		if got := string(frame.At(4, row).(json.RawMessage)); got != want {
			t.Errorf("row %d: got %s, want %s", row, got, want)
		}
	}
}

func BenchmarkThousandLineFrame(b *testing.B) {
	lines := make([]engine.Line, 1000)
	for i := range lines {
		lines[i] = engine.Line{
			ID: fmt.Sprintf("%032x", i), Time: int64(i), Severity: "info",
			Body: fmt.Sprintf("Received block blk_%019d of size 67108864 from /10.251.214.67", i),
			Labels: []engine.Label{
				{Name: "service", Value: "hdfs"}, {Name: "attr.component", Value: "dfs.DataNode"},
				{Name: "attr.host", Value: "hdfs-03"}, {Name: "trace_id", Value: fmt.Sprintf("%032x", i)},
			},
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		frame, _ := linesFrame(lines, nil, func(int64) error { return nil })
		if _, err := frame.MarshalArrow(); err != nil {
			b.Fatal(err)
		}
	}
}
