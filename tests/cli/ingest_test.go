package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIngestSaysWhatItDid(t *testing.T) {
	lake, file := t.TempDir(), filepath.Join(t.TempDir(), "app.log")
	if err := os.WriteFile(file, []byte("title\n"+logs), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args []string
		want outcome
	}{
		{[]string{file}, outcome{"3 records (json), 1 with no time, 1 kept as text\nAdded 3 records", `did not fit the json format, kept as text (line 1: "title")`, 0}},
		{[]string{file}, outcome{"0 new records (json), 3 lines already ingested\nNothing new to add.", "", 0}},
		{[]string{file + ".missing"}, outcome{"", "app.log.missing: file does not exist", 1}},
		{[]string{"--timezone", "Nowhere", file}, outcome{"", "--timezone", 2}},
	} {
		got := winnow(t, "", append([]string{"ingest", "--lake", lake}, step.args...)...)
		if !strings.Contains(got.stdout, step.want.stdout) || !strings.Contains(got.stderr, step.want.stderr) || got.status != step.want.status {
			t.Errorf("%q: got %+v, want %+v", step.args, got, step.want)
		}
	}
}

func TestDryRunStoresNothingAndEscapes(t *testing.T) {
	lake := filepath.Join(t.TempDir(), "lake")
	const want = `2026-01-05T09:00:00.000000Z  error    数据  =1+1, "quoted"\n\x1b[31m` + "\n" + `    attr.id="7" attr.ms="15"` + "\n"
	for _, args := range [][]string{{"ingest", "--dry-run", "-"}, {"ingest", "--dry-run", "--lake", lake, "-"}} {
		if got := winnow(t, logs, args...); got.status != 0 || !strings.Contains(got.stdout, want) {
			t.Errorf("%q: got %+v", args, got)
		}
	}
	if _, err := os.Stat(lake); err == nil {
		t.Error("the lake was created")
	}
}
