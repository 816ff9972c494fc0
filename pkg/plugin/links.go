package plugin

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/engine"
)

const rawValue = "${__value.raw}"

// derivedField is the setting that describes a link.
type derivedField struct {
	Name          string `json:"name"`
	Regex         string `json:"regex"`
	Label         string `json:"label"`
	URL           string `json:"url"`
	DatasourceUID string `json:"datasourceUid"`
	URLLabel      string `json:"urlLabel"`
}

// link is an extra field of log frames, taken from each line's body or labels.
type link struct {
	name    string
	label   string
	regex   *regexp.Regexp
	targets []data.DataLink
}

func compileLinks(traceDatasourceUID string, fields []derivedField) ([]link, error) {
	if traceDatasourceUID != "" {
		trace := derivedField{Name: "trace_id", Label: "trace_id", DatasourceUID: traceDatasourceUID, URLLabel: "Open trace"}
		fields = slices.Insert(fields, 0, trace)
	}
	var links []link
	taken := []string{"timestamp", "body", "severity", "id", "labels"}
	for _, field := range fields {
		switch {
		case field == derivedField{}:
			continue // a row that was added in the editor and left blank
		case field.Name == "" || slices.Contains(taken, field.Name):
			return nil, fmt.Errorf("derived field %q needs a name of its own", field.Name)
		case (field.Regex == "") == (field.Label == ""):
			return nil, fmt.Errorf("derived field %q needs either a regex or a label", field.Name)
		}
		compiled := link{name: field.Name, label: field.Label, targets: field.targets()}
		if field.Regex != "" {
			var err error
			if compiled.regex, err = regexp.Compile(field.Regex); err != nil {
				return nil, fmt.Errorf("derived field %q: %w", field.Name, err)
			}
		}
		links, taken = append(links, compiled), append(taken, field.Name)
	}
	return links, nil
}

func (f derivedField) targets() []data.DataLink {
	switch {
	case f.DatasourceUID != "":
		// Trace datasources read query, and log datasources expr.
		text := cmp.Or(f.URL, rawValue)
		query := map[string]string{"query": text, "expr": text}
		return []data.DataLink{{Title: f.URLLabel, Internal: &data.InternalDataLink{DatasourceUID: f.DatasourceUID, Query: query}}}
	case f.URL != "":
		return []data.DataLink{{Title: f.URLLabel, URL: f.URL, TargetBlank: true}}
	}
	return nil
}

// field is null where a line has no value, so that Grafana shows no link there.
func (l link) field(lines []engine.Line, reserve func(int64) error) (*data.Field, error) {
	values := make([]*string, len(lines))
	bytes := 0
	for i := range lines {
		if value := validText(l.value(&lines[i])); value != "" {
			values[i] = &value
			bytes += cellOverhead + wireCopies*len(value)
		}
	}
	return data.NewField(l.name, nil, values).SetConfig(&data.FieldConfig{Links: l.targets}), reserve(int64(bytes))
}

func (l link) value(line *engine.Line) string {
	if l.regex != nil {
		if match := l.regex.FindStringSubmatch(line.Body); match != nil {
			return match[min(1, len(match)-1)]
		}
		return ""
	}
	for _, label := range line.Labels {
		if label.Name == l.label {
			return label.Value
		}
	}
	return ""
}
