package export

import (
	"errors"
	"fmt"

	"jobrunner/internal/table/rows"
)

// poniEncoder writes the calibration that a table's one row holds as text.
type poniEncoder struct {
	file         rows.File
	poni, reason int // positions of columns
	written      bool
}

// CheckPONI says why a layout cannot be written as a PONI file.
func CheckPONI(l *rows.Layout) error {
	for _, name := range []string{"poni", "reason"} {
		if i := l.Index(name); i < 0 || l.Fields[i].Kind != rows.Text {
			return errors.New("it holds a calibration, and this table has none: write the result of beam_centre, or use another format")
		}
	}
	return nil
}

// NewPONI starts a PONI file. A row without a calibration is an error, since pyFAI takes an empty file for its defaults.
func NewPONI(file rows.File, l *rows.Layout) (rows.Encoder, error) {
	return &poniEncoder{file: file, poni: l.Index("poni"), reason: l.Index("reason")}, CheckPONI(l)
}

func (e *poniEncoder) Encode(b *rows.Batch, turn rows.Turn) error {
	if err := turn(); err != nil {
		return err
	}
	if b.First+int64(b.Rows) > 1 {
		return errors.New("a PONI file holds one calibration, and this table has several rows")
	}
	text := b.Columns[e.poni].Cell(0)
	if len(text) == 0 {
		return fmt.Errorf("there is no calibration to write: %s", b.Columns[e.reason].Cell(0))
	}
	e.written = true
	_, err := e.file.Write(text)
	return err
}

func (e *poniEncoder) Finish() error {
	if !e.written {
		return errors.New("there is no calibration to write, as the table has no row")
	}
	return nil
}
