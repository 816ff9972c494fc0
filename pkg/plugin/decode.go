package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend/gtime"
)

// decode reads JSON from Grafana. It keeps large integers exact, and no input at all leaves the defaults.
func decode(encoded []byte, into any) error {
	if len(encoded) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Errorf("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	return err
}

// count is a whole number. Provisioning files and forms often put it in quotes.
type count int

func (c *count) UnmarshalJSON(encoded []byte) error {
	text := strings.Trim(string(encoded), `" `)
	if text == "" || text == "null" {
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return fmt.Errorf("%s is not a whole number of 0 or more", encoded)
	}
	*c = count(n)
	return nil
}

// span is a length of time as Grafana spells it.
type span time.Duration

func (s *span) UnmarshalText(encoded []byte) error {
	text := strings.TrimSpace(string(encoded))
	if text == "" {
		return nil
	}
	length, err := gtime.ParseDuration(text)
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not a length of time such as 30s or 5m", text)
	}
	*s = span(length)
	return nil
}
