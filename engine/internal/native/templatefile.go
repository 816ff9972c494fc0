package native

import (
	"bytes"
	"context"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/winnow-logs/winnow/templates"
)

// templateRow is a template as SQL engines read it. Winnow itself reads the commits.
type templateRow struct {
	ID        int64    `parquet:"template_id"`
	Version   int32    `parquet:"template_version"`
	Text      string   `parquet:"template"`
	Constants [][]byte `parquet:"constants,list"`
	Slots     []int32  `parquet:"slots,list"`
	Created   int64    `parquet:"created_unix_nano"`
}

func (s *Store) uploadTemplates(ctx context.Context, all []*templates.Template) (file, error) {
	rows := make([]templateRow, len(all))
	for i, t := range storeTemplates(all) {
		rows[i] = templateRow{
			ID: int64(t.ID), Version: int32(t.Version), Constants: t.Constants, Created: t.Created,
			Text: strings.ToValidUTF8(all[i].Text(), "\uFFFD"),
		}
		for _, slot := range t.Slots {
			rows[i].Slots = append(rows[i].Slots, int32(slot))
		}
	}
	var data bytes.Buffer
	err := parquet.Write(&data, rows, parquet.Compression(&parquet.Zstd), parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain))
	if err != nil {
		return file{}, err
	}
	return s.upload(ctx, s.templates, data.Bytes(), file{Rows: int64(len(rows))})
}
