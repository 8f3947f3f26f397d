package table

import (
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
)

func compareRecords(t *testing.T, a, b arrow.Record, rtol float64) Comparison {
	t.Helper()
	dir := t.TempDir()
	result, err := Compare(save(t, dir, "a.parquet", a), save(t, dir, "b.arrow", b), rtol)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestCompareValues(t *testing.T) {
	p := arrow.PrimitiveTypes
	for _, c := range []struct {
		t    arrow.DataType
		a, b string
		want Difference
	}{
		{p.Float64, `[1, "NaN", null, "Inf", 0]`, `[1, "NaN", null, "Inf", -0.0]`, Difference{Values: 5, FirstRow: -1}},
		{p.Float64, `[1, 16, 4]`, `[1, 15, 2]`, Difference{Values: 3, Different: 2, Beyond: 1, MaxAbsolute: 2, MaxRelative: 0.5, FirstRow: 1}},
		{p.Float32, `["NaN", null, "Inf"]`, `[1, "NaN", "-Inf"]`, Difference{Values: 3, Different: 3, Beyond: 3, Unlike: 3}},
		{p.Int64, `["1152921504606846976"]`, `["1152921504606846977"]`, Difference{Values: 1, Different: 1, MaxAbsolute: 1, MaxRelative: 1.0 / (1 << 60)}},
		{arrow.BinaryTypes.String, `["a", ""]`, `["a", null]`, Difference{Values: 2, Different: 1, Beyond: 1, Unlike: 1, FirstRow: 1}},
		{arrow.FixedWidthTypes.Boolean, `[true]`, `[false]`, Difference{Values: 1, Different: 1, Beyond: 1, Unlike: 1}},
		{arrow.FixedWidthTypes.Timestamp_us, `[1000]`, `[1001]`, Difference{Values: 1, Different: 1, Beyond: 1, Unlike: 1}},
		{arrow.ListOf(p.Float32), `[[1, 2], [3], [8]]`, `[[1, 2], [], [6]]`, Difference{Values: 4, Different: 2, Beyond: 2, Unlike: 1, MaxAbsolute: 2, MaxRelative: 0.25, FirstRow: 1}},
	} {
		c.want.Column = "x"
		got := compareRecords(t, newRecord(parsed("x", c.t, c.a)), newRecord(parsed("x", c.t, c.b)), 0.1)
		if got.Columns[0] != c.want || got.Equal() != (c.want.Beyond == 0) || got.Columns[0].Identical() != (c.want.Different == 0) {
			t.Errorf("%s and %s: %+v, want %+v", c.a, c.b, got.Columns[0], c.want)
		}
	}
}

func TestCompareColumns(t *testing.T) {
	p := arrow.PrimitiveTypes
	got := compareRecords(t,
		newRecord(parsed("old", p.Int8, `[1]`), parsed("x", p.Int8, `[1]`), parsed("y", p.Int8, `[1]`), radial(1, 2, "r_mm")),
		newRecord(radial(1, 2, "2th_deg"), parsed("x", p.Float32, `[1]`), parsed("y", arrow.BinaryTypes.String, `["1"]`), parsed("new", p.Int8, `[1]`)), 0)
	for i, want := range []Difference{
		{Column: "old", Mismatch: "only in the first table"},
		{Column: "x", Mismatch: "type int8 against float32", Values: 1},
		{Column: "y", Mismatch: "type int8 against text"},
		{Column: "radial", Mismatch: `unit "r_mm" against "2th_deg"`, Values: 2},
		{Column: "new", Mismatch: "only in the second table"},
	} {
		if want.FirstRow = -1; got.Columns[i] != want || got.Columns[i].Equal() {
			t.Errorf("%+v, want %+v", got.Columns[i], want)
		}
	}
}

func TestCompareAcrossRecords(t *testing.T) {
	got := compareRecords(t, curves(1100, 1000, cpuNaN), curves(600, 1000, gpuNaN), 0)
	if got.RowsA != 1100 || got.RowsB != 600 || got.Equal() {
		t.Errorf("%d and %d rows, equal %v", got.RowsA, got.RowsB, got.Equal())
	}
	for _, d := range got.Columns {
		if !d.Identical() || d.Values != 600 && d.Values != 600*1000 {
			t.Errorf("%+v", d)
		}
	}
}

// Equal reports whether the tables have the same columns and rows, within the tolerance.
func (c Comparison) Equal() bool {
	return c.RowsA == c.RowsB && !slices.ContainsFunc(c.Columns, func(d Difference) bool { return !d.Equal() })
}
