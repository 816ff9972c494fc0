package serve

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesAreNamed(t *testing.T) {
	running := start(t, t.TempDir())
	ourios := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(ourios, "data", "tenant_id=a"), 0o750))
	for _, c := range []struct {
		lake  string
		flags []string
		exit  int
		says  string
	}{
		{running.lake, nil, 1, "in use by another process"},
		{ourios, nil, 1, "written by Ourios"},
		{t.TempDir(), []string{"--http", running.HTTP}, 1, "--http: "},
		{t.TempDir(), []string{"--grpc", "4317"}, 2, "not an address"},
		{t.TempDir(), []string{"--tls-cert", "cert.pem"}, 2, "--tls-key"},
		{t.TempDir(), []string{"--tokens", writeFile(t, "# none\n")}, 2, "has no token"},
		{t.TempDir(), []string{"--tokens", writeFile(t, "\nsecret\n")}, 2, ":2: follow the token with its tenants"},
		{t.TempDir(), []string{"--retention", "1d", "--compact-every", "0"}, 2, "turned off"},
	} {
		process := command(t, c.lake, c.flags...)
		output, _ := process.CombinedOutput()
		if process.ProcessState.ExitCode() != c.exit || !strings.Contains(string(output), c.says) || strings.Contains(string(output), "secret") {
			t.Errorf("%q: %v: %s", c.flags, process.ProcessState, output)
		}
	}
	if files, err := os.ReadDir(ourios); err != nil || len(files) != 1 {
		t.Errorf("the Ourios lake was changed: %v, %v", files, err)
	}
}

func TestFollowedFileAndOTLPAcrossAKill(t *testing.T) {
	lake, path := t.TempDir(), writeFile(t, "one\n")
	s := start(t, lake, "--follow", path, "--flush", "10ms")
	s.until("the first line", func() bool { return s.bodies("") == "one" })
	s.kill()

	s = start(t, lake, "--follow", path, "--flush", "1h")
	if code, answer := s.post(line("two"), "X-Scope-OrgID", "a%b"); code != http.StatusOK {
		t.Fatal(code, answer)
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteString("three\n")
	must(t, err)
	must(t, file.Close())
	s.kill()

	s = start(t, lake, "--follow", path)
	s.stop()
	segments, _ := filepath.Glob(filepath.Join(lake, "wal", "*", "*.wal"))
	if s.bodies("") != "one, three" || s.bodies("a%b") != "two" || len(segments) > 0 {
		t.Errorf("the tenants hold %q and %q, and the log %v", s.bodies(""), s.bodies("a%b"), segments)
	}
}

func TestRetention(t *testing.T) {
	s := start(t, t.TempDir(), "--flush", "10ms", "--compact-every", "10ms", "--retention", "30d")
	s.post(request(`{"timeUnixNano":"1000000000000000000","body":{"stringValue":"old"}}`, `{"body":{"stringValue":"new"}}`), "X-Scope-OrgID", "other")
	s.until("the old record to expire", func() bool { return s.metric("winnow_records_expired_total") == 1 })
	if got := s.bodies("other"); got != "new" {
		t.Errorf("got %q", got)
	}
}

func TestIngestBesideServe(t *testing.T) {
	s := start(t, t.TempDir(), "--flush", "10ms")
	for i, want := range []string{"sent 0", "sent 0, read 0, sent 1"} {
		s.until("an acknowledgement", func() bool { code, _ := s.post(line(fmt.Sprint("sent ", i))); return code == http.StatusOK })
		s.until(want, func() bool { return s.bodies("") == want })
		ingest := command(t, s.lake)
		ingest.Args = []string{"winnow", "ingest", "--lake", s.lake, writeFile(t, fmt.Sprintln("read", i))}
		must(t, ingest.Run())
	}
}
