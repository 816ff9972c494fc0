package engine

import "time"

// Options says which lake and tenant to open.
type Options struct {
	Lake   string // a directory, or s3://bucket/prefix
	Tenant string // "default" when empty
	S3     S3Options
	// ResultCache keeps each row group's aggregates, so a moving window reads only what is new.
	ResultCache bool
	Trino       TrinoOptions
}

// S3Options says how to reach and sign in to an S3 service.
type S3Options struct {
	Endpoint     string // a URL; empty for AWS
	Region       string
	PathStyle    bool
	AccessKey    string
	SecretKey    string
	SessionToken string
	AmbientRole  bool // use the host's role when no key is given
}

// TrinoOptions says when and where to send scans to a Trino cluster.
type TrinoOptions struct {
	Engine    string // "embedded" (the default), "trino" or "auto"
	URL       string // as trino-go-client takes it
	Password  string
	Token     string
	AutoBytes int64 // "auto" picks Trino when pruning leaves more than this; 0 for the default
}

// Request is one run of a query.
type Request struct {
	Expr string
	// Params binds $name to nil, a bool, an int, int64, float64, json.Number or string, or a []any of them.
	Params map[string]any
	// From and To are the picker's range, half-open. A zero time leaves that side open.
	From, To time.Time
	Now      time.Time     // the clock, when zero
	Interval time.Duration // $__interval; chosen from the range when zero

	Oldest   bool   // log lines come oldest first
	MaxLines int    // cuts log lines and projected rows, and sets Result.Cut; 0 for no cut
	After    string // a Line.ID: only lines that follow it in the chosen order
	// BodiesOnly leaves out all of a Line but its ID, Time and Body, which saves time and memory.
	BodiesOnly bool

	Memory int64 // the query's budget in bytes; 0 for the default
	// Alert lets the query use memory that is held back from others, and makes
	// any notice that rows may be missing an error.
	Alert       bool
	NoPrune     bool // read and test every row; the answer is the same
	NoPlanCache bool
}
