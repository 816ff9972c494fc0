package otlp

import (
	"crypto/sha256"
	"sync"
	"unsafe"

	"github.com/winnow-logs/winnow/engine/internal/record"
)

const mostDecodedBytes = 32 << 20

// Decoded saves decoding an entry twice, once to answer its sender and once when
// it is read back from the log. It changes only speed. The zero value is empty,
// and it is safe for concurrent use.
type Decoded struct {
	mu      sync.Mutex
	records map[[sha256.Size]byte][]record.Record
	bytes   int
}

// weight is roughly the memory of an entry's records.
func weight(entry Entry, records []record.Record) int {
	return 3*len(entry) + len(records)*int(unsafe.Sizeof(record.Record{}))
}

// Keep holds an entry's records, if there is room, until Take or Forget.
func (d *Decoded) Keep(entry Entry, records []record.Record) {
	key := sha256.Sum256(entry)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.records == nil {
		d.records = map[[sha256.Size]byte][]record.Record{}
	}
	if bytes := d.bytes + weight(entry, records); bytes <= mostDecodedBytes && d.records[key] == nil {
		d.records[key], d.bytes = records, bytes
	}
}

// Forget drops an entry's records, and returns them if they were kept.
func (d *Decoded) Forget(entry Entry) []record.Record {
	key := sha256.Sum256(entry)
	d.mu.Lock()
	defer d.mu.Unlock()
	records := d.records[key]
	if records != nil {
		delete(d.records, key)
		d.bytes -= weight(entry, records)
	}
	return records
}

// Take is entry.Records.
func (d *Decoded) Take(entry Entry) ([]record.Record, error) {
	if records := d.Forget(entry); records != nil {
		return records, nil
	}
	return entry.Records()
}
