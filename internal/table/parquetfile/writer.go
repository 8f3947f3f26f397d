package parquetfile

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v17/parquet/metadata"

	"jobrunner/internal/table/rows"
)

// encoder writes each batch as a row group.
type encoder struct {
	layout *rows.Layout
	form   *form
	out    *bufio.Writer
	groups []rowGroup
}

// rowGroup is what the footer needs to know of a batch.
type rowGroup struct {
	rows   int
	chunks []chunk
}

type chunk struct {
	size
	stats *metadata.EncodedStatistics
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, rows.WriteBuffer) }}

// NewEncoder starts a Parquet file.
func NewEncoder(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	f, err := formOf(l)
	if err != nil {
		return nil, err
	}
	e := &encoder{layout: l, form: f, out: buffers.Get().(*bufio.Writer)}
	e.out.Reset(file)
	_, err = e.out.WriteString(Magic)
	return e, err
}

func (e *encoder) Encode(b *rows.Batch, turn rows.Turn) error {
	group := rowGroup{rows: b.Rows, chunks: make([]chunk, len(b.Columns))}
	pages, errs := make([][]page, len(b.Columns)), make([]error, len(b.Columns))
	rows.EachColumn(len(b.Columns), b.Rows, func(i int) {
		c, total := &b.Columns[i], &group.chunks[i]
		total.stats = statistics(c)
		for part := range extents(c, b.Rows) {
			var p page
			if p, errs[i] = e.form.columns[i].page(c, part); errs[i] != nil {
				return
			}
			total.size = size{total.entries + p.entries, total.plain + p.plain, total.stored + p.stored}
			pages[i] = append(pages[i], p)
			// A huge row is not held whole. It is alone in its batch, whose columns therefore take turns.
			if part.piece != nil {
				errs[i] = e.write(slices.Concat(pages...), turn)
				if clear(pages); errs[i] != nil {
					return
				}
			}
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	if err := e.write(slices.Concat(pages...), turn); err != nil {
		return err
	}
	e.groups = append(e.groups, group)
	return nil
}

func (e *encoder) write(pages []page, turn rows.Turn) error {
	if err := turn(); err != nil {
		return err
	}
	for _, p := range pages {
		if _, err := e.out.Write(p.head); err != nil {
			return err
		}
		if err := rows.WriteValues(e.out, p.values, p.element); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) Finish() error {
	defer func() {
		e.out.Reset(nil)
		buffers.Put(e.out)
		e.out = nil
	}()
	footer, err := e.form.footer(e.layout.Schema, e.groups)
	if err != nil {
		return err
	}
	if _, err := e.out.Write(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))); err != nil {
		return err
	}
	if _, err := io.WriteString(e.out, Magic); err != nil {
		return err
	}
	return e.out.Flush()
}
