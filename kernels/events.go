package kernels

import (
	"math"
	"sync"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/expr"
	"jobrunner/internal/operand"
	"jobrunner/internal/vector"
)

const (
	blockEvents = 4 * blockThreads
	tallyEvents = 32 * blockThreads
)

// machine is the state of up to vector.Events events while byte code runs.
type machine struct {
	stack [expr.StackDepth][vector.Events]float64
	place [vector.Events]int32 // the bin so far, or the negative of a reason
	room  [vector.Events]int32
}

var machines = sync.Pool{New: func() any { return new(machine) }}

// unplaced is the places of events before the first instruction.
var unplaced [vector.Events]int32

// sweep runs the code for one vector of events after another, and calls take with the results in m.
func (m *machine) sweep(q device.Queue, e *operand.Events, take func(first int64, place []int32)) {
	code, tables, fast := device.Elements[expr.Instruction](e.Code), float64s(e.Tables), mayVectorize(q)
	axes := make([]*vector.StoredAxis, len(code))
	for i := 0; i < len(code) && fast; i++ {
		axes[i] = vector.FindStoredAxis(code[i:], tables)
	}
	for first := int64(0); first < e.N; first += vector.Events {
		n, height := min(vector.Events, e.N-first), 0
		place := m.place[:n]
		locate := func(i int, before *[vector.Events]int32) bool {
			return i < len(code) && axes[i] != nil && axes[i].Locate(place, before, e.Columns[code[i].At].Bytes()[4*first:], &m.room)
		}
		i := 0
		if locate(0, &unplaced) {
			i = axes[0].Length
		} else {
			clear(place)
		}
		for ; i < len(code); i++ {
			if locate(i, &m.place) {
				i += axes[i].Length - 1
				continue
			}
			v := vectorStep{vector.Step{Instruction: &code[i], Place: place}, e.First + first}
			height = v.bind(m, height)
			if v.Op == expr.Load {
				v.Stored = e.Columns[v.At].Bytes()[first*int64(dtype.Type(v.Mode).Size()):]
			} else {
				v.Tables = tables[v.At:]
			}
			if !fast || !v.faster() {
				v.twin()
			}
		}
		if e.Verdicts.Size > 0 {
			storeVerdicts(e.Verdicts.Bytes()[first:][:n], place, fast)
		}
		take(first, place)
	}
}

type vectorStep struct {
	vector.Step
	first int64 // the number of the first event
}

// bind finds the operands on a stack of this height, and gives its height afterwards.
func (v *vectorStep) bind(m *machine, height int) int {
	level := func(i int) []float64 { return m.stack[i][:len(v.Place)] }
	switch {
	case v.Op < expr.Abs:
		v.Out = level(height)
		return height + 1
	case v.Op >= expr.Require:
		v.X = level(height - 1)
		return height - 1
	case v.Op < expr.Add || v.Mode == expr.Immediate:
		v.Out, v.X = level(height-1), level(height-1)
		return height
	}
	v.Out, v.X, v.Y = level(height-2), level(height-2), level(height-1)
	if v.Mode == expr.Reversed {
		v.X, v.Y = v.Y, v.X
	}
	return height - 1
}

func (v *vectorStep) twin() {
	switch {
	case v.Op == expr.Load:
		v.load()
	case v.Op >= expr.Require:
		for i, x := range v.X {
			if v.Place[i] >= 0 {
				v.Place[i] = v.judge(v.Place[i], x)
			}
		}
	default:
		for i := range v.Out {
			v.Out[i] = v.value(i)
		}
	}
}

func (v *vectorStep) value(i int) float64 {
	switch {
	case v.Op == expr.Const:
		return v.Value
	case v.Op == expr.Number:
		return float64(v.first + int64(i))
	case v.Op < expr.Add:
		return expr.ApplyUnary(v.Op, v.X[i], v.Tables[:v.Count], v.Value)
	case v.Y == nil:
		return expr.ApplyBinary(v.Op, v.X[i], v.Value)
	}
	return expr.ApplyBinary(v.Op, v.X[i], v.Y[i])
}

func (v *vectorStep) load() {
	switch stored := dtype.Type(v.Mode); stored {
	case dtype.Int64:
		loadWide[int64](v.Out, v.Stored, v.Value)
	case dtype.Uint64:
		loadWide[uint64](v.Out, v.Stored, v.Value)
	default:
		dtype.Convert(v.Out, v.Stored, stored)
	}
}

// loadWide splits each integer into two that float64 holds exactly, and takes the origin off the larger.
func loadWide[T int64 | uint64](out []float64, stored []byte, origin float64) {
	for i, whole := range dtype.View[T](stored)[:len(out)] {
		out[i] = float64(whole&^2047) - origin + float64(whole&2047)
	}
}

func (v *vectorStep) judge(place int32, x float64) int32 {
	if v.Op == expr.Require {
		if math.Abs(x) > 0 {
			return place
		}
		return -v.Mode
	}
	rank := int32(expr.RankOf(v.Tables[:v.Count], x))
	switch {
	case math.IsNaN(x):
		return -v.Mode - expr.Missing
	case rank == 0:
		return -v.Mode - expr.Below
	case rank == v.Count:
		return -v.Mode - expr.Above
	}
	return place*(v.Count-1) + rank - 1
}

func storeVerdicts(verdicts []byte, place []int32, fast bool) {
	if fast && vector.Verdicts(verdicts, place) {
		return
	}
	for i, bin := range place {
		verdicts[i] = byte(max(-bin, 0))
	}
}

// Evaluate runs the events' code. Unless values is empty, it gets the one value that the code leaves,
// as float32 or float64, for rejected events too.
func Evaluate(q device.Queue, events operand.Events, values device.Buffer, as dtype.Type) {
	if !q.Host() {
		launch(q, "evaluate", blockPer(ceilDiv(events.N, blockEvents), 1), struct {
			events operand.Events
			values device.Buffer
			as     int64
		}{events, values, int64(as)})
		return
	}
	m := machines.Get().(*machine)
	defer machines.Put(m)
	m.sweep(q, &events, func(first int64, place []int32) {
		switch left := m.stack[0][:len(place)]; {
		case values.Size == 0:
		case as == dtype.Float32:
			dtype.Convert(float32s(values)[first:][:len(left)], dtype.Bytes(left), dtype.Float64)
		default:
			copy(float64s(values)[first:], left)
		}
	})
}

// TallyVerdicts adds the verdicts that reject to counts, an int64 for each value of a byte. If there are later
// verdicts on the same events, it counts only those that these overturn with a 0, and sets them to 0 too.
func TallyVerdicts(q device.Queue, verdicts, later device.Buffer, n int64, counts device.Buffer) {
	if !q.Host() {
		launch(q, "tally_verdicts", blockPer(ceilDiv(n, tallyEvents), 1), struct {
			verdicts, later device.Buffer
			n               int64
			counts          device.Buffer
		}{verdicts, later, n, counts})
		return
	}
	var tallies [4][expr.MaxReasons + 1]int64 // several, so that equal verdicts in a row need not wait for each other
	var none [vector.Events]byte
	for first := int64(0); first < n; first += vector.Events {
		run := verdicts.Bytes()[first:min(first+vector.Events, n)]
		switch {
		case string(run) == string(none[:len(run)]):
		case later.Size == 0:
			for i, verdict := range run {
				tallies[i&3][verdict]++
			}
		default:
			for i, second := range later.Bytes()[first:][:len(run)] {
				if second == 0 {
					tallies[i&3][run[i]]++
					run[i] = 0
				}
			}
		}
	}
	for reason := 1; reason <= expr.MaxReasons; reason++ {
		int64s(counts)[reason] += tallies[0][reason] + tallies[1][reason] + tallies[2][reason] + tallies[3][reason]
	}
}
