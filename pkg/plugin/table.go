package plugin

import (
	"fmt"
	"strconv"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/winnow-logs/winnow/engine"
)

// cellOverhead is a nullable value in a field and on its way out, apart from any text.
const cellOverhead = 64

func tableFrame(result *engine.Result) (*data.Frame, error) {
	frame := data.NewFrame("")
	for _, column := range result.Columns {
		bytes := len(column.Values) * cellOverhead
		for _, value := range column.Values {
			if text, ok := value.(string); ok {
				bytes += wireCopies * len(text)
			}
		}
		if err := result.Reserve(int64(bytes)); err != nil {
			return nil, err
		}
		field := data.NewField(validText(column.Name), nil, fieldValues(column))
		frame.Fields = append(frame.Fields, field)
	}
	return frame.SetMeta(&data.FrameMeta{Type: data.FrameTypeTable, PreferredVisualization: data.VisTypeTable}), nil
}

// fieldValues gives a column the one type that a field must have.
func fieldValues(column engine.Column) any {
	switch fieldType(column) {
	case "bool":
		return nullable(column.Values, func(value any) bool { return value.(bool) })
	case "int":
		return nullable(column.Values, func(value any) int64 { return value.(int64) })
	case "float":
		return nullable(column.Values, toFloat)
	case "time":
		return nullable(column.Values, func(value any) time.Time { return value.(time.Time) })
	}
	return nullable(column.Values, func(value any) string { return validText(toText(value)) })
}

// fieldType is the narrowest type that holds every value of a column whose type varies by row.
func fieldType(column engine.Column) string {
	if column.Type != "number" && column.Type != "attribute" {
		return column.Type
	}
	narrowest := "int"
	for _, value := range column.Values {
		switch value.(type) {
		case nil, int64:
		case float64:
			narrowest = "float"
		default:
			return "string"
		}
	}
	return narrowest
}

func nullable[T any](values []any, convert func(any) T) []*T {
	held, pointers := make([]T, len(values)), make([]*T, len(values))
	for i, value := range values {
		if value != nil {
			held[i] = convert(value)
			pointers[i] = &held[i]
		}
	}
	return pointers
}

func toFloat(number any) float64 {
	if whole, ok := number.(int64); ok {
		return float64(whole)
	}
	return number.(float64)
}

func toText(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}
