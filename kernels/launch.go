package kernels

import (
	"math"
	"reflect"

	"jobrunner/internal/device"
)

// blockThreads is the size of a block, unless a kernel says otherwise.
const blockThreads = 256

// launch starts a kernel on a GPU. The fields of args, nested ones included, mirror those of the kernel's struct.
func launch(q device.Queue, name string, grid device.Grid, args any) {
	q.Launch(name, grid, appendFields(nil, reflect.ValueOf(args)))
}

func appendFields(fields []uint64, v reflect.Value) []uint64 {
	switch {
	case v.Type() == reflect.TypeFor[device.Buffer]():
		if v.FieldByName("Size").Int() == 0 {
			return append(fields, 0)
		}
		return append(fields, v.FieldByName("Addr").Uint())
	case v.CanInt():
		return append(fields, uint64(v.Int()))
	case v.CanFloat():
		return append(fields, math.Float64bits(v.Float()))
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			fields = appendFields(fields, v.Index(i))
		}
		return fields
	}
	for i := range v.NumField() {
		fields = appendFields(fields, v.Field(i))
	}
	return fields
}

// threadPer is a grid with a thread for each of n items, in each of rows rows.
func threadPer(n, rows int64) device.Grid { return blockPer(ceilDiv(n, blockThreads), rows) }

func blockPer(n, rows int64) device.Grid {
	return device.Grid{X: int(n), Y: int(rows), Threads: blockThreads}
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

// twinQueue is the CPU held to the twins, against which its vector code and the GPUs are tested.
type twinQueue struct{ device.Queue }

// mayVectorize reports whether faster code may stand in for a twin on this queue of the CPU.
func mayVectorize(q device.Queue) bool {
	_, held := q.(twinQueue)
	return !held
}

func float64s(b device.Buffer) []float64 { return device.Elements[float64](b) }
func float32s(b device.Buffer) []float32 { return device.Elements[float32](b) }
func uint32s(b device.Buffer) []uint32   { return device.Elements[uint32](b) }
func int64s(b device.Buffer) []int64     { return device.Elements[int64](b) }

// perItem runs a kernel that has a thread for each of n items, or on the CPU its twin.
func perItem(q device.Queue, name string, n int64, args any, twin func()) {
	if q.Host() {
		twin()
		return
	}
	launch(q, name, threadPer(n, 1), args)
}

// threadSums is what each thread of a block has summed.
type threadSums [blockThreads]float64

// total adds the upper half to the lower until one sum is left, as a block does.
func (s *threadSums) total() float64 {
	for half := blockThreads / 2; half > 0; half /= 2 {
		for i := range half {
			s[i] += s[i+half]
		}
	}
	return s[0]
}
