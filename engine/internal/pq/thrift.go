package pq

import (
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// DecodeThrift reads a footer or a header, and returns how many bytes it took.
func DecodeThrift(data []byte, value any) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(boundedLists{reader.(skippingReader), len(data)}).Decode(value)
	return reader.BytesRead(), err
}

// boundedLists refuses a list longer than the data, which the decoder would allocate.
type boundedLists struct {
	skippingReader
	size int
}

// skippingReader keeps Discard in sight: without it the decoder loses its place in a field that it does not know.
type skippingReader interface {
	thrift.Reader
	Discard(bytes int) (int, error)
}

func (r boundedLists) ReadList() (thrift.List, error) {
	list, err := r.skippingReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}
