package lake

import (
	"context"

	"github.com/winnow-logs/winnow/engine/internal/grams"
	"github.com/winnow-logs/winnow/engine/internal/record"
	"github.com/winnow-logs/winnow/engine/internal/vec"
	"github.com/winnow-logs/winnow/templates"
)

// Group is a row group. It is immutable and safe for concurrent use.
type Group interface {
	// Extent is known from the footer alone.
	Extent() Extent
	// Summary may read, and cache, more than the footer.
	Summary(ctx context.Context, meter *Meter) (*Summary, error)
	// Bounds describes a field. Its zero value proves nothing.
	Bounds(field record.Field) Bounds
	// MayEqual is false only if no row's field is that string. For the body it
	// speaks only of rows whose Shape has no Template.
	MayEqual(ctx context.Context, meter *Meter, field record.Field, value string) (bool, error)
	// Keys lists attribute and resource fields that occur, for completion. It may miss some.
	Keys() []record.Field
	Open(ctx context.Context, workspace *Workspace) (Reader, error)
}

// Extent gives a group's size and inclusive bounds on its rows' time.
type Extent struct {
	Rows             int
	MinTime, MaxTime int64
}

// Bounds is what statistics prove about a field in one group.
type Bounds struct {
	AllNull bool
	// Numeric says that every value that is not NULL is a number from Min to Max.
	Numeric  bool
	Min, Max float64
}

// Shape is one way in which rows store their body.
type Shape struct {
	Key  templates.Key // what template_id and template_version give
	Kind record.BodyKind
	// Template renders the rows exactly. It is nil when their body is kept,
	// structured or absent, or cannot be rendered.
	Template *templates.Template
	// Slots bounds the values of each slot of Template. Without a Template it
	// bounds the whole body, as one slot.
	Slots []templates.Values
}

// Unknown is a Run's Service or Severity when the summary does not record it.
const Unknown = -1

// Run is the rows of a group that agree on shape, service and severity.
type Run struct {
	Shape, Service   int32 // indexes into the Summary
	Severity         int32
	Start, End       int32 // the rows, when the Summary is Sorted
	MinTime, MaxTime int64 // exact, when the Summary is Sorted
}

// Summary lists what a group holds: every row is in exactly one run. Groups
// should share one Shapes slice where they can, as each slice is analysed once.
type Summary struct {
	Shapes   []Shape
	Services []string // empty for NULL
	Runs     []Run
	// Sorted says that the group is one batch, made of Runs in order, each
	// ascending in time and arrival, and that nothing in them is Unknown.
	Sorted bool
}

// Row is a record as it is read back.
type Row struct {
	record.Record
	Sequence int64 // record.FieldSequence
	Key      templates.Key
}

// Reader decodes one group, a batch at a time. What it returns is valid until
// the next Load; asking again never spoils an earlier vector.
type Reader interface {
	// Load moves forward to a batch and returns its length. Batch n starts at
	// row n*vec.MaxRows of the group. Batches may be skipped.
	Load(batch int) (rows int, err error)
	// Shapes gives each row's index into the Summary's Shapes.
	Shapes(rows vec.Selection) ([]int32, error)
	// Column returns a vector that is meaningful at least on the selected rows.
	// It is not asked for the body, FieldParam or FieldTemplate.
	Column(field record.Field, rows vec.Selection) (*vec.Vector, error)
	// EachBody renders the listed rows, passing over those whose body is absent.
	// The bytes are valid only during visit. A body that cannot be rendered is an error.
	EachBody(rows vec.Selection, visit func(row uint16, body []byte)) error
	// EachValue does the same for one slot position, which each row's Template has.
	// It may pass over rows whose values, end to end among others, fail a screen that is not nil.
	EachValue(position int, rows vec.Selection, screen func(values string) bool, visit func(row uint16, value []byte)) error
	// Rows calls visit for each selected row, in order. The Row is reused, but
	// its strings and slices are the caller's to keep. With bodiesOnly, fields
	// other than the body, time and sequence may be left out.
	Rows(rows vec.Selection, bodiesOnly bool, visit func(*Row) error) error
	// Close gives back what the reader reserved. It can be called again.
	Close()
}

// Worded is a Group that has a filter of its rows' variable words.
type Worded interface {
	Words(ctx context.Context, meter *Meter) (grams.Filter, error)
}

// Indexed is a Sorted Group that knows more of its rows than its Summary says.
type Indexed interface {
	Worded
	// Holds reports whether any run has that shape.
	Holds(shape int32) bool
	// Filled lists, in order, stretches of rows outside which a field is NULL.
	Filled(field record.Field) []vec.Span
}
