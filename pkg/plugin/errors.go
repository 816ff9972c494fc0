package plugin

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/winnow-logs/winnow/engine"
)

// mistake is an error that the user can mend in the query's options or the settings.
type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

const statusCancelled backend.Status = 499

func statusOf(err error) backend.Status {
	switch {
	case isQueryError(err), errors.As(err, &mistake{}), errors.Is(err, engine.ErrBudget):
		return backend.StatusBadRequest
	case errors.Is(err, context.Canceled):
		return statusCancelled
	case errors.Is(err, context.DeadlineExceeded):
		return backend.StatusTimeout
	}
	return backend.StatusBadGateway // the store or Trino failed
}

func isQueryError(err error) bool {
	return errors.As(err, new(*engine.QueryError))
}

// secrets holds every spelling of a datasource's secrets, longest first.
type secrets []string

func secretsOf(stored backend.DataSourceInstanceSettings) secrets {
	var all secrets
	for secret := range maps.Values(stored.DecryptedSecureJSONData) {
		if secret = strings.TrimSpace(secret); secret != "" {
			all = append(all, secret, url.QueryEscape(secret))
		}
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

var passwordInURL = regexp.MustCompile(`(://[^\s/:@]*:)[^\s@]*@`)

// message is the text of an error that may be shown. A server can echo a key in its reply.
func (s secrets) message(err error) string {
	text := err.Error()
	// A query's error quotes only the query, and hiding part of it would confirm a guess.
	if !isQueryError(err) {
		for _, secret := range s {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
		text = passwordInURL.ReplaceAllString(text, "$1[secret]@")
	}
	return validText(text)
}

// validText mends text for gRPC, which fails a whole request over one invalid byte, and for Arrow.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
