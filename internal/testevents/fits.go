package testevents

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
)

const fitsBlock = 2880

// Column is a column of a FITS table.
type Column struct {
	name, unit string
	form       byte
	size       int
	data       []byte
}

// NewColumn is a column over values, in one of the types that FITS stores.
func NewColumn[T uint8 | int16 | int32 | int64 | float32 | float64](name, unit string, values []T) Column {
	forms := map[any]byte{uint8(0): 'B', int16(0): 'I', int32(0): 'J', int64(0): 'K', float32(0): 'E', float64(0): 'D'}
	return Column{name, unit, forms[T(0)], len(dtype.Bytes([]T{0})), dtype.Bytes(values)}
}

// WriteFITS writes the table EVENTS, of equally long columns, and a table GTI for each list of intervals, in the first column's unit.
func WriteFITS(path string, columns []Column, goodTimes ...[]event.Interval) error {
	content := header([]string{card("SIMPLE", "T"), card("BITPIX", 8), card("NAXIS", 0), card("EXTEND", "T")})
	content = append(content, binaryTable("EVENTS", columns)...)
	unit := columns[0].unit
	for _, intervals := range goodTimes {
		var starts, stops []float64
		for _, interval := range intervals {
			starts, stops = append(starts, interval.Start), append(stops, interval.Stop)
		}
		content = append(content, binaryTable("GTI", []Column{NewColumn("START", unit, starts), NewColumn("STOP", unit, stops)})...)
	}
	return os.WriteFile(path, content, 0o644)
}

func card(key string, value any) string { return fmt.Sprintf("%-8s= %20v", key, value) }
func textCard(key, value string) string { return fmt.Sprintf("%-8s= '%-8s'", key, value) }

func header(cards []string) (content []byte) {
	for _, c := range append(cards, "END") {
		content = fmt.Appendf(content, "%-80s", c)
	}
	return pad(content, ' ')
}

func pad(content []byte, with byte) []byte {
	return append(content, bytes.Repeat([]byte{with}, (fitsBlock-len(content)%fitsBlock)%fitsBlock)...)
}

func binaryTable(name string, columns []Column) []byte {
	rows, width := len(columns[0].data)/columns[0].size, 0
	var fields []string
	for i, c := range columns {
		width += c.size
		fields = append(fields, textCard(fmt.Sprint("TTYPE", i+1), c.name), textCard(fmt.Sprint("TFORM", i+1), string(c.form)))
		if c.unit != "" {
			fields = append(fields, textCard(fmt.Sprint("TUNIT", i+1), c.unit))
		}
	}
	content := header(append([]string{
		textCard("XTENSION", "BINTABLE"), card("BITPIX", 8), card("NAXIS", 2), card("NAXIS1", width), card("NAXIS2", rows),
		card("PCOUNT", 0), card("GCOUNT", 1), card("TFIELDS", len(columns)), textCard("EXTNAME", name),
	}, fields...))
	for row := range rows {
		for _, c := range columns {
			content = append(content, c.data[row*c.size:][:c.size]...)
			slices.Reverse(content[len(content)-c.size:])
		}
	}
	return pad(content, 0)
}
