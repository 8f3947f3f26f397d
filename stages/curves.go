package stages

import (
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/operand"
)

// Two hidden columns split the noise of a record, so that a mean of records can have the right sigma.
const (
	ownColumn    = "own noise"    // what no other record shares
	commonColumn = "common noise" // what all share, as it comes from one reference
)

// signalColumn stands for all four sums, which are wanted together.
const signalColumn = "sum_signal"

// curveColumns are in the order of operand.Curves. The common noise may follow them.
func curveColumns(bins int64, sums bool) []flow.Column {
	var wanted *bool
	if !sums {
		wanted = new(bool)
	}
	return []flow.Column{
		{Name: "intensity", Type: dtype.Float32, Length: bins, Power: 1},
		{Name: "sigma", Type: dtype.Float32, Length: bins, Power: 1},
		{Name: signalColumn, Type: dtype.Float64, Length: bins, Wanted: wanted},
		{Name: "sum_variance", Type: dtype.Float64, Length: bins, Wanted: wanted},
		{Name: "sum_normalization", Type: dtype.Float64, Length: bins, Wanted: wanted, Power: -1},
		{Name: "count", Type: dtype.Float64, Length: bins, Wanted: wanted},
		{Name: ownColumn, Type: dtype.Float32, Length: bins, Wanted: new(bool), Power: 1},
	}
}

// commonOf is the column, shaped like another, that passes on the common noise of in, if it has any.
func commonOf(in *flow.Desc, like flow.Column) []flow.Column {
	i := in.Column(commonColumn)
	if i < 0 {
		return nil
	}
	like.Name, like.Wanted = commonColumn, in.Columns[i].Wanted
	return []flow.Column{like}
}

// newCommon is a column for common noise, shaped like another.
func newCommon(like flow.Column) flow.Column {
	like.Name, like.Wanted = commonColumn, new(bool)
	return like
}

// has reports whether blocks will hold the column. For a hidden one, that is not known before Start.
func has(d *flow.Desc, column string) bool {
	i := d.Column(column)
	return i >= 0 && !d.Columns[i].Absent()
}

// curvesOf presents a block with the columns of curveColumns to kernels.
func curvesOf(b flow.Block, bins int64) operand.Curves {
	c := b.Columns
	curves := operand.Curves{Intensity: c[0], Sigma: c[1], Signal: c[2], Variance: c[3], Norm: c[4], Count: c[5], Own: c[6], N: b.N, Bins: bins}
	if len(c) > 7 {
		curves.Common = c[7]
	}
	return curves
}
