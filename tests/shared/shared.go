// Package shared finds the sample data that lies beside the repository.
package shared

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Dir returns the path of the folder named shared beside the repository, joined
// with parts. Without that folder it skips the test, or fails it when
// WINNOW_REQUIRE_SHARED is set.
func Dir(t testing.TB, parts ...string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared")
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("WINNOW_REQUIRE_SHARED") != "" {
			t.Fatalf("the sample data is required: %v", err)
		}
		t.Skipf("no sample data at %s", dir)
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}
