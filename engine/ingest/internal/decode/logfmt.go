package decode

import (
	"strconv"
	"strings"

	"github.com/parquet-go/jsonlite"
)

// readLogfmt appends the pairs of a line to d.fields, and reports whether the
// line is key=value pairs and nothing else.
func (d *Decoder) readLogfmt(line string) bool {
	for line = strings.TrimLeft(line, " \t"); line != ""; line = strings.TrimLeft(line, " \t") {
		end := strings.IndexAny(line, "= \t\"\n")
		if end <= 0 || line[end] != '=' {
			return false
		}
		f := field{key: line[:end], kind: bareField}
		line = line[end+1:]
		if strings.HasPrefix(line, `"`) {
			quoted := next(jsonlite.Tokenize(line))
			if line = line[len(quoted):]; len(quoted) < 2 || !strings.HasSuffix(quoted, `"`) || line != "" && !startsWithAny(line, " \t") {
				return false
			}
			f.text, f.kind = unescape(quoted), stringField
		} else {
			if end = strings.IndexAny(line, " \t"); end < 0 {
				end = len(line)
			}
			f.text, line = line[:end], line[end:]
		}
		d.fields = append(d.fields, f)
	}
	return true
}

// unescape reads JSON's escapes or Go's. Text that has neither, such as a Windows path, stands as written.
func unescape(quoted string) string {
	if text, err := jsonlite.Unquote(quoted); err == nil {
		return text
	}
	if text, err := strconv.Unquote(quoted); err == nil {
		return text
	}
	return quoted[1 : len(quoted)-1]
}
