package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/winnow-logs/winnow/engine/ingest/internal/decode"
	"github.com/winnow-logs/winnow/engine/ingest/internal/source"
	"github.com/winnow-logs/winnow/engine/internal/record"
)

// fileReader turns one file into records, a block at a time, and keeps the position that they reach.
type fileReader struct {
	name     string
	text     *source.Text
	decoder  *decode.Decoder
	maxLine  int
	position source.Position // without a key for a stream, which cannot be read again

	linesSkipped int64 // because they were ingested before
	rewritten    bool  // its path held other text when it was last read
}

func newFileReader(name string, text *source.Text, settings fileSettings) *fileReader {
	options := settings.decode
	options.Service = cmp.Or(options.Service, source.Service(name))
	return &fileReader{name: name, text: text, decoder: decode.New(options), maxLine: settings.maxLine}
}

// resume skips what was read before. The file's start still decides its format.
func (r *fileReader) resume(from source.Position, path string) error {
	head, err := r.text.Peek(1)
	if err != nil {
		return err
	}
	r.decoder.Survey(string(head[:min(int64(len(head)), from.Size)]), 0)
	if same, err := r.text.SkipTo(from.Mark); err != nil || !same {
		return cmp.Or(err, errors.New("the file changed while it was opened; try again"))
	}
	r.decoder.Continue(from.LastTime)
	r.position, r.position.Path = from, path
	r.linesSkipped = r.text.LinesBefore() + int64(min(from.TailSize, 1))
	return nil
}

// next appends the records of one more block. It returns io.EOF when the file
// has no more for now. Records that come with an error are sound.
func (r *fileReader) next(records []record.Record) ([]record.Record, error) {
	readErr := r.text.Fill()
	damaged := readErr != nil && !errors.Is(readErr, io.EOF)
	text, err := r.text.Lines(r.maxLine, false)
	records = r.decode(records, text, damaged || err != nil)
	if err == nil && r.text.Waiting() > r.maxLine { // an entry of many lines is cut rather than held without bound
		records, err = r.flush(records, false)
	}
	return records, cmp.Or(r.explain(err), readErr)
}

// flush appends what was held back for lines that might follow; with unended, a last line without an end too.
func (r *fileReader) flush(records []record.Record, unended bool) ([]record.Record, error) {
	text, err := r.text.Lines(r.maxLine, unended)
	return r.decode(records, text, true), r.explain(err)
}

// end is flush for a file that will not be read further.
func (r *fileReader) end(records []record.Record) ([]record.Record, error) {
	if err := r.text.End(); err != nil {
		return records, err
	}
	return r.flush(records, true)
}

func (r *fileReader) decode(records []record.Record, text string, flush bool) []record.Record {
	now := time.Now()
	if text != "" {
		var used int
		records, used = r.decoder.Decode(records, text, r.text.LinesBefore(), flush, now)
		r.text.Consume(used)
	}
	if mark := r.text.Mark(); mark != r.position.Mark {
		r.position.Mark, r.position.LastTime, r.position.Updated = mark, r.decoder.LastTime(), now.UnixNano()
	}
	return records
}

func (r *fileReader) explain(err error) error {
	if !errors.Is(err, source.ErrLongLine) {
		return err
	}
	return fmt.Errorf("line %d is longer than %s, so reading stopped before it; run again with a larger --max-line",
		r.text.LinesBefore()+1, humanize.IBytes(uint64(r.maxLine)))
}
