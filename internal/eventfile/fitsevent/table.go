package fitsevent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/raster"
)

// maxElements is the longest vector whose elements become columns, named NAME_1, NAME_2 and so on.
const maxElements = 32

// table is a binary table as columns of numbers.
type table struct {
	src      *raster.Source
	hdu      *fits.HDU
	layout   *fits.Table
	contents event.Contents
	cells    []cell // by column
}

func openTable(src *raster.Source, hdu *fits.HDU) (*table, error) {
	if keyword(hdu, "ZTABLE") == "T" {
		return nil, fmt.Errorf("the table in HDU %d is compressed in tiles; unpack it with funpack", hdu.Index)
	}
	layout, err := hdu.Table()
	if err != nil {
		return nil, err
	}
	if size, ok := raster.Product(layout.Rows, layout.RowBytes); !ok || size > hdu.DataSize || layout.RowBytes == 0 || layout.RowBytes > maxRowBytes {
		return nil, event.Damaged("HDU %d declares %d rows of %d bytes", hdu.Index, layout.Rows, layout.RowBytes)
	}
	t := &table{src: src, hdu: hdu, layout: layout, contents: event.NewContents("fits", layout.Rows)}
	for _, column := range layout.Columns {
		column.Name = cmp.Or(column.Name, fmt.Sprint("col", column.Number))
		if err := t.addField(hdu, column); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *table) find(name string) int {
	return slices.IndexFunc(t.contents.Columns, func(c event.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (t *table) addField(hdu *fits.HDU, field fits.Column) error {
	switch {
	case field.Code == 'X' && field.Repeat >= 1 && field.Repeat <= 64:
		size := (field.Repeat + 7) / 8
		holder := dtype.Uint8
		for int64(holder.Size()) < size {
			holder++
		}
		t.contents.Add(field.Name, holder, "")
		t.cells = append(t.cells, cell{kind: bitString, offset: int(field.Offset), size: int(size), padding: int(8*size - field.Repeat)})
	case field.Code != 'L' && (field.Type == dtype.Invalid || field.Code == 'P' || field.Code == 'Q'), field.Repeat == 0, field.Repeat > maxElements:
		t.contents.Omit(field.Name, fmt.Errorf("its TFORM is %s, which is not one number for each event", keyword(hdu, fmt.Sprint("TFORM", field.Number))))
	case field.Repeat == 1:
		return t.addElement(hdu, field, field.Name, 0)
	default:
		t.contents.Explain(field.Name, fmt.Errorf("it has %d numbers for each event; use %s_1 to %[2]s_%[1]d", field.Repeat, field.Name))
		for i := range int(field.Repeat) {
			if err := t.addElement(hdu, field, fmt.Sprintf("%s_%d", field.Name, i+1), i); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) addElement(hdu *fits.HDU, field fits.Column, name string, element int) error {
	if field.Code == 'L' {
		column := t.contents.Add(name, dtype.Uint8, "")
		column.HasNull, column.Null = true, undefined
		t.cells = append(t.cells, cell{kind: logical, offset: int(field.Offset) + element, size: 1})
		return nil
	}
	key := func(stem string) string { return fmt.Sprint(stem, field.Number) }
	unit, _ := hdu.Header.Text(key("TUNIT"))
	column, size := t.contents.Add(name, field.Type, unit), field.Type.Size()
	numbers := raster.Integers{Header: hdu.Header, Offset: hdu.Offset}
	if column.HasNull = keyword(hdu, key("TNULL")) != "" && !field.Type.IsFloat(); column.HasNull {
		column.Null = numbers.Required(key("TNULL"))
	}
	scaleErr, zeroErr := readReal(hdu, key("TSCAL"), &column.Scale), readReal(hdu, key("TZERO"), &column.Zero)
	c := cell{offset: int(field.Offset) + element*size, size: size}
	if other, ok := fits.Counterpart(field.Type, column.Scale, column.Zero); ok {
		c.flip = 1 << (8*size - 1)
		column.Type, column.Zero = other, 0
		if other.IsUnsigned() {
			column.Null += int64(c.flip)
		} else {
			column.Null -= int64(c.flip)
		}
	}
	t.cells = append(t.cells, c)
	return cmp.Or(numbers.Err, scaleErr, zeroErr)
}

// readReal leaves the value alone if the key is absent.
func readReal(hdu *fits.HDU, key string, value *float64) (err error) {
	if keyword(hdu, key) == "" {
		return nil
	}
	if *value, err = hdu.Header.Number(key); err != nil {
		return event.Damaged("HDU %d: %w", hdu.Index, err)
	}
	return nil
}
