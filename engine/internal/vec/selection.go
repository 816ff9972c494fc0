package vec

import "fmt"

// MaxRows is the most rows in a batch, so that a row number fits 16 bits.
const MaxRows = 1 << 16

// Selection lists rows of a batch in ascending order. Nil means all rows;
// empty but not nil means none.
type Selection []uint16

var everyRow = func() Selection {
	rows := make(Selection, MaxRows)
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// Rows spells the selection out for a batch of that length. Callers must not change the result.
func (s Selection) Rows(batchLen int) Selection {
	if s == nil {
		return everyRow[:batchLen:batchLen]
	}
	return s
}

// Range selects rows start to end-1. Callers must not change the result.
func Range(start, end int) Selection { return everyRow[start:end:end] }

// CheckLen refuses a batch whose rows a Selection cannot name.
func CheckLen(rows int) error {
	if rows > MaxRows {
		return fmt.Errorf("a batch of %d rows is over the limit of %d", rows, MaxRows)
	}
	return nil
}
