package fits

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/raster"
)

// Table is the layout of a binary table, whose values are big-endian.
type Table struct {
	Rows, RowBytes int64
	Columns        []Column
	// Rows start at Offset. Arrays of variable length lie in the heap.
	Offset, HeapOffset, HeapSize int64
}

// Column is one field of a row.
type Column struct {
	Number int // from 1, as in TUNITn
	Name   string
	Code   byte       // the letter of TFORMn; P or Q for an array of variable length
	Type   dtype.Type // of the stored values, also in such an array; Invalid unless they are real numbers
	Repeat int64
	Offset int64 // in the row
}

var (
	columnForm  = regexp.MustCompile(`^(\d{0,9})([LXBIJKAEDCMPQ])(.?)`)
	columnBits  = map[byte]int64{'L': 8, 'X': 1, 'B': 8, 'I': 16, 'J': 32, 'K': 64, 'A': 8, 'E': 32, 'D': 64, 'C': 64, 'M': 128, 'P': 64, 'Q': 128}
	columnTypes = map[string]dtype.Type{"B": dtype.Uint8, "I": dtype.Int16, "J": dtype.Int32, "K": dtype.Int64, "E": dtype.Float32, "D": dtype.Float64}
)

// Table describes an HDU that is a binary table.
func (h *HDU) Table() (*Table, error) {
	if h.Kind != "BINTABLE" || len(h.Shape) != 2 {
		return nil, fmt.Errorf("HDU %d is not a binary table", h.Index)
	}
	table := &Table{Rows: h.Shape[0], RowBytes: h.Shape[1], Offset: h.DataOffset}
	numbers := h.integers()
	fields, heap := numbers.Required("TFIELDS"), numbers.Optional("THEAP", table.Rows*table.RowBytes)
	if numbers.Err != nil {
		return nil, numbers.Err
	}
	var width int64
	for number := 1; number <= int(min(fields, maxAxes)); number++ {
		column, err := h.column(number, width)
		if err != nil {
			return nil, err
		}
		table.Columns = append(table.Columns, column)
		width += (column.Repeat*columnBits[column.Code] + 7) / 8
	}
	if width != table.RowBytes || heap < table.Rows*table.RowBytes || heap > h.DataSize {
		return nil, raster.Damaged(h.Offset, "the columns or heap of HDU %d do not fit its rows of %d bytes", h.Index, table.RowBytes)
	}
	table.HeapOffset, table.HeapSize = h.DataOffset+heap, h.DataSize-heap
	return table, nil
}

func (h *HDU) column(number int, offset int64) (Column, error) {
	form, _ := h.Header.Text(fmt.Sprint("TFORM", number))
	match := columnForm.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(form)))
	if match == nil {
		return Column{}, raster.Damaged(h.Offset, "TFORM%d is %q", number, form)
	}
	column := Column{Number: number, Code: match[2][0], Type: columnTypes[match[2]], Repeat: 1, Offset: offset}
	column.Name, _ = h.Header.Text(fmt.Sprint("TTYPE", number))
	if repeat, err := strconv.ParseInt(match[1], 10, 64); err == nil {
		column.Repeat = repeat
	}
	if column.isArray() {
		column.Type = columnTypes[match[3]]
	}
	return column, nil
}

func (c *Column) isArray() bool { return c.Code == 'P' || c.Code == 'Q' }

// Column finds a column by name in any letter case, or gives nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if strings.EqualFold(t.Columns[i].Name, name) {
			return &t.Columns[i]
		}
	}
	return nil
}
