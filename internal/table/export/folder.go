package export

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"jobrunner/internal/table/rows"
)

// folder encodes a table as a file for each row.
type folder struct {
	out        rows.Output
	extension  string
	encodeRow  func(to *spool, b *rows.Batch, row int) error
	job, frame int   // positions of the columns that name a file, or -1
	highest    int64 // frame so far
}

func newFolder(out rows.Output, l *rows.Layout, extension string, encodeRow func(*spool, *rows.Batch, int) error) *folder {
	f := &folder{out: out, extension: extension, encodeRow: encodeRow, job: l.Index("job"), frame: l.Index("frame"), highest: -1}
	if f.job >= 0 && l.Fields[f.job].Kind != rows.Text {
		f.job = -1
	}
	if f.frame >= 0 && (l.Fields[f.frame].Kind != rows.Number || l.Fields[f.frame].Element.IsFloat()) {
		f.frame = -1
	}
	return f
}

func (f *folder) Encode(b *rows.Batch, turn rows.Turn) error {
	for row := range b.Rows {
		var file rows.File
		to := spool{open: func() (_ io.Writer, err error) {
			if err = turn(); err == nil {
				file, err = f.out.Create(f.name(b, row))
			}
			return file, err
		}}
		err := f.encodeRow(&to, b, row)
		if err == nil {
			err = to.flush()
		}
		if to.out != nil {
			err = cmp.Or(err, file.Close())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) Finish() error { return nil }

var separators = strings.NewReplacer("/", "_", `\`, "_", "\x00", "_")

// name is <job>_<frame>, since fitting programs label a pattern by its file's name alone.
// A frame number that may have been used already gets the row's number too.
func (f *folder) name(b *rows.Batch, row int) string {
	position := b.First + int64(row)
	frame := position
	if f.frame >= 0 {
		frame = rows.Int(b.Columns[f.frame].Data, b.Columns[f.frame].Element, row)
	}
	name := fmt.Sprintf("%06d", frame)
	if frame <= f.highest {
		name += fmt.Sprintf("_row%06d", position)
	}
	f.highest = max(f.highest, frame)
	if f.job >= 0 {
		name = separators.Replace(string(b.Columns[f.job].Cell(row))) + "_" + name
	}
	return name + f.extension
}
