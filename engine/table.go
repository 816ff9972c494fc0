package engine

import (
	"time"

	"github.com/winnow-logs/winnow/engine/internal/eval"
	"github.com/winnow-logs/winnow/engine/internal/plan"
	"github.com/winnow-logs/winnow/engine/internal/vec"
)

var roles = map[plan.Role]Role{plan.Detail: RoleDetail, plan.Label: RoleLabel, plan.Bucket: RoleBucket, plan.Measured: RoleMeasure}

func (r *run) presentTable(table *eval.Table, rows int) error {
	const boxedSize = 32
	if err := r.account.Reserve(boxedSize * int64(rows*len(r.plan.Output))); err != nil {
		return err
	}
	r.result.Columns = make([]Column, len(r.plan.Output))
	for i, output := range r.plan.Output {
		values := make([]any, rows)
		for row := range values {
			values[row] = boxed(table.Columns[i][row])
		}
		kind := output.Type
		if kind == vec.Null {
			kind = vec.String
		}
		r.result.Columns[i] = Column{
			Name: output.Name, Type: kind.String(), Role: roles[output.Role],
			Width: time.Duration(output.Width), ZeroWhenNone: output.ZeroWhenNone, Values: values,
		}
	}
	return nil
}

func boxed(value vec.Value) any {
	switch value.Type {
	case vec.Bool:
		return value.Bool()
	case vec.Int:
		return value.Int()
	case vec.Float:
		return value.Float()
	case vec.String:
		return value.Text()
	case vec.Time:
		return time.Unix(0, value.Int()).UTC()
	default:
		return nil
	}
}
