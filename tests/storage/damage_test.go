package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/winnow-logs/winnow/engine"
	"github.com/winnow-logs/winnow/engine/ingest"
)

var damageQueries = []string{
	"", `body == "request 1000000077 was served"`, `"kept 1000000003"`, `attr.shard == 3 | count by template_id`, `| count by bucket(10s)`,
}

func TestADamagedFileGivesAnErrorOrTheRightAnswer(t *testing.T) {
	t.Parallel()
	const first, offsets = 1000000000, 240
	l := ingest.Lake{URL: filepath.Join(t.TempDir(), "sound"), RowGroupRows: 40, PageBytes: 128}
	write(t, l, 0, "shard", append(numbered(request, first, first+90), numbered(strings.Repeat("-", 17000)+" kept %d", first, first+5)...))
	files, err := filepath.Glob(filepath.Join(l.URL, "logs", "*", "*", "*.parquet"))
	must(t, err)
	sound, err := os.ReadFile(files[0])
	must(t, err)
	inLake := strings.TrimPrefix(files[0], l.URL)
	want := map[string][]string{}
	for _, expr := range damageQueries {
		result, err := query(t.Context(), open(t, l), engine.Request{Expr: expr})
		must(t, err)
		if want[expr] = rowsOf(result); len(want[expr]) == 0 {
			t.Fatalf("%s matches nothing", expr)
		}
	}

	noticed := 0
	for i := range offsets {
		at := i*len(sound)/offsets + i%3
		damaged := slices.Clone(sound)
		switch i % 8 {
		case 0:
			damaged = damaged[:at]
		case 1:
			copy(damaged[at:], make([]byte, 64))
		case 2:
			copy(damaged[at:], "\xff\xff\xff\xff\xff\xff\xff\xff\x7f")
		default:
			damaged[at] ^= 1 << (i / 8 % 8)
		}
		moved := filepath.Join(filepath.Dir(l.URL), fmt.Sprint(i)) // under a new name, nothing is cached
		must(t, os.Rename(l.URL, moved))
		l.URL = moved
		must(t, os.WriteFile(moved+inLake, damaged, 0o600))
		e := open(t, l)
		for _, expr := range damageQueries {
			result, err := query(t.Context(), e, engine.Request{Expr: expr})
			switch {
			case err == nil && !slices.Equal(rowsOf(result), want[expr]):
				t.Errorf("damage %d at byte %d of %d: a wrong answer to %q", i%8, at, len(sound), expr)
			case err != nil && !strings.Contains(err.Error(), filepath.Base(inLake)):
				t.Errorf("damage %d at byte %d: %q does not name the file", i%8, at, err)
			case err != nil:
				noticed++
			}
		}
		if report, err := ingest.Verify(t.Context(), l); err != nil || (len(report.Problems) == 0) != slices.Equal(damaged, sound) {
			t.Errorf("damage %d at byte %d: verification gave %v, %v", i%8, at, report.Problems, err)
		}
	}
	if noticed < offsets/2 {
		t.Errorf("only %d queries met the damage", noticed)
	}
}
