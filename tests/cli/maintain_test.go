package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompactAliasAndVerify(t *testing.T) {
	lake := ingest(t, "2001-01-05T08:00:00Z user 7 logged in\n")
	expect := func(status int, want string, args ...string) {
		t.Helper()
		if o := winnow(t, "", append(args, "--lake", lake)...); o.status != status || !strings.Contains(o.stdout+o.stderr, want) {
			t.Errorf("%q: got %+v, want status %d and %q", args, o, status, want)
		}
	}
	for _, tenant := range []string{"default", "other"} {
		winnow(t, "2001-01-05T09:00:00Z welcome back, account 8\n", "ingest", "--lake", lake, "--tenant", tenant, "-")
	}
	expect(0, "no aliases", "alias")
	expect(0, "\n2\t", "alias", "2", "1")
	expect(0, "2\n", "query", "-o", "raw", "resolves_to(1) | count")
	expect(1, "no template 9", "alias", "1", "9")
	expect(2, "two or more", "alias", "1", "1")
	expect(0, "no aliases", "alias", "--remove", "2")

	expect(0, "default: left 4 replaced files", "compact")
	expect(0, "default: deleted 4 files\nother: nothing to do", "compact", "--grace", "0", "--all-tenants")
	expect(0, "2 rows in 1 file", "verify")
	expect(2, "not a length of time", "compact", "--retention", "30")
	expect(1, `unknown tenant "nobody"`, "compact", "--tenant", "nobody")

	files, _ := filepath.Glob(filepath.Join(lake, "logs", "tenant=other", "*", "*"))
	if err := os.Truncate(files[0], 10); err != nil {
		t.Fatal(err)
	}
	expect(1, filepath.Base(files[0])+": it has 10 bytes", "verify", "--all-tenants")

	expect(0, "dropped 2 expired rows", "compact", "--retention", "30d")
	expect(0, "0\n", "query", "-o", "raw", "| count")
}
