package source

import (
	"strings"
	"testing"
)

func TestService(t *testing.T) {
	id := strings.Repeat("0123456789abcdef", 4)
	for path, want := range map[string]string{
		"-":                                    "stdin",
		"/var/log/syslog":                      "syslog",
		"/var/log/dpkg.log.2.gz":               "dpkg",
		"/var/log/messages-20260105":           "messages",
		"/srv/API.2026-01-05.3.JSONL.zst":      "API",
		"/srv/web-2.log":                       "web-2",
		"/srv/.log":                            ".log",
		"/var/log/pods/shop_web-1_7/app/0.log": "app",
		"/var/log/containers/web-1_shop_side-car-" + id + ".log":    "side-car",
		"/var/lib/docker/containers/" + id + "/" + id + "-json.log": id[:12],
	} {
		if got := Service(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
