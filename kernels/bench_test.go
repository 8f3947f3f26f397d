package kernels

import (
	"math"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"jobrunner/internal/binning"
	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/dtype"
	"jobrunner/internal/geometry"
	"jobrunner/internal/operand"
)

// workload is frames of a real detector with its matrix, on the CPU.
type workload struct {
	detector    string
	element     dtype.Type
	frames      int64
	split       binning.Split
	azimuthBins int
}

var (
	eigerCurve = workload{"Eiger2 4M", dtype.Uint32, 8, binning.SplitBBox, 0}
	eigerCake  = workload{"Eiger2 4M", dtype.Uint32, 8, binning.SplitBBox, 360}
	eigerClip  = workload{"Eiger2 4M", dtype.Uint32, 8, binning.SplitNone, 0}
)

func onHost[T any](values []T) device.Buffer { return device.HostBuffer(dtype.Bytes(values)) }

func zeros(n int64) device.Buffer { return onHost(make([]float64, n)) }

// binning holds only one band of 8 rows, which stands for each in turn: a band that was just decoded is in the cache too.
func (w workload) binning(b *testing.B) (sweep operand.Binning, height int64) {
	detector, err := geometry.Named(w.detector)
	if err != nil {
		b.Fatal(err)
	}
	g := geometry.Geometry{Detector: detector, Distance: 0.15, Poni1: 0.083, Poni2: 0.076, Rot1: 0.01, Rot2: -0.02, Wavelength: 0.7e-10}
	m, err := binning.Build(g, binning.Options{
		Height: detector.Height, Width: detector.Width, Unit: geometry.QPerNanometre, Bins: 1000, AzimuthBins: w.azimuthBins,
		Split: w.split, SolidAngle: true, Polarization: new(0.99),
	})
	if err != nil {
		b.Fatal(err)
	}
	width, bins := int64(detector.Width), int64(m.Bins())
	counts := randomValues(w.frames*bandRows*width, func() float32 { return float32(rand.IntN(5)) })
	data := onHost(counts)
	if !w.element.IsFloat() {
		dtype.Convert(uint32s(data), data.Bytes(), dtype.Float32)
	}
	return operand.Binning{
		Frames: operand.Frames{
			Data: data, Stride: data.Size / w.frames, Type: int64(w.element), N: w.frames, Width: width,
			Valid: operand.Range{Hi: math.MaxUint32 - 1, Blank: math.NaN()},
		},
		Matrix: operand.Matrix{
			PatchRuns: onHost(m.PatchRuns), RunBin: onHost(m.RunBin), RunEntries: onHost(m.RunEntries), Entries: onHost(m.Entries),
			Norm: onHost(m.Norm), RunTotals: onHost(m.RunTotals), Bins: bins,
		},
		Totals: zeros(operand.SumTerms * w.frames * bins),
	}, int64(detector.Height)
}

// measure times a kernel, which start sets up, over all bands or once for the whole frames.
func (w workload) measure(b *testing.B, banded bool, start func(device.Queue, *operand.Binning) func()) {
	q, err := cpu.Open().NewQueue()
	if err != nil {
		b.Fatal(err)
	}
	sweep, height := w.binning(b)
	kernel, f := start(q, &sweep), &sweep.Frames
	before := processorTime(b)
	for b.Loop() {
		for f.Y0 = 0; f.Y0 == 0 || banded && f.Y0 < height; f.Y0 += bandRows {
			f.Y1 = min(f.Y0+bandRows, height)
			kernel()
		}
	}
	b.ReportMetric((processorTime(b)-before).Seconds()*1e3/float64(b.N)/float64(w.frames), "cpu-ms/frame")
}

// processorTime, unlike the time on the clock, hardly depends on what else the machine is doing.
func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkBinSums(b *testing.B) {
	for _, c := range []struct {
		name string
		workload
		dark bool
	}{
		{"curve", eigerCurve, false},
		{"cake", eigerCake, false},
		{"one frame", workload{"Eiger2 4M", dtype.Uint32, 1, binning.SplitBBox, 0}, false},
		{"two frames", workload{"Eiger2 4M", dtype.Uint32, 2, binning.SplitBBox, 0}, false},
		{"three frames", workload{"Eiger2 4M", dtype.Uint32, 3, binning.SplitBBox, 0}, false},
		{"one cake", workload{"Eiger2 4M", dtype.Uint32, 1, binning.SplitBBox, 360}, false},
		{"one small frame", workload{"Pilatus 100K", dtype.Int32, 1, binning.SplitBBox, 0}, false},
		{"floats less a dark", workload{"Eiger2 4M", dtype.Float32, 8, binning.SplitBBox, 0}, true},
		{"pilatus", workload{"Pilatus 1M", dtype.Int32, 8, binning.SplitBBox, 0}, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.measure(b, true, func(q device.Queue, sweep *operand.Binning) func() {
				if c.dark {
					sweep.Frames.Dark = sweep.Matrix.Norm // any finite values will do
				}
				return func() { BinSums(q, *sweep) }
			})
		})
	}
}

func BenchmarkWindowedSweeps(b *testing.B) {
	for name, kernel := range map[string]func(device.Queue, operand.Binning){"sums": BinSums, "spread": BinSpread} {
		b.Run(name, func(b *testing.B) {
			eigerClip.measure(b, true, func(q device.Queue, sweep *operand.Binning) func() {
				sweep.Windows = zeros(operand.WindowTerms * sweep.Frames.N * sweep.Matrix.Bins)
				OpenWindows(q, *sweep)
				return func() { kernel(q, *sweep) }
			})
		})
	}
}

func BenchmarkCensus(b *testing.B) {
	eigerClip.measure(b, true, func(q device.Queue, sweep *operand.Binning) func() {
		counts := zeros(2)
		return func() { Census(q, sweep.Frames, operand.Range{Lo: 1}, counts) }
	})
}

func BenchmarkFrameStats(b *testing.B) {
	eigerClip.measure(b, true, func(q device.Queue, sweep *operand.Binning) func() {
		n := sweep.Frames.N
		totals := zeros(n * operand.TallyBytes / 8)
		out := operand.Stats{Sum: zeros(n), Min: zeros(n), Max: zeros(n), Mean: zeros(n), Valid: zeros(n), Overflowed: zeros(n)}
		return func() { FrameStats(q, sweep.Frames, device.Buffer{}, totals, out) }
	})
}

// measureCells times a kernel that works on each bin of a cake's sums.
func measureCells(b *testing.B, start func(q device.Queue, sweep operand.Binning, n int64) func()) {
	eigerCake.measure(b, false, func(q device.Queue, sweep *operand.Binning) func() {
		sweep.Totals = onHost(randomValues(sweep.Totals.Size/8, rand.Float64))
		return start(q, *sweep, sweep.Frames.N*sweep.Matrix.Bins)
	})
}

func BenchmarkFinishCake(b *testing.B) {
	measureCells(b, func(q device.Queue, sweep operand.Binning, n int64) func() {
		to := operand.Curves{Intensity: zeros(n / 2), Sigma: zeros(n / 2), N: sweep.Frames.N, Bins: sweep.Matrix.Bins}
		return func() { Finish(q, operand.Finishing{Sums: sweep.Totals, Floor: 1, Factor: 1}, to) }
	})
}

func BenchmarkWindowStepsOfCake(b *testing.B) {
	measureCells(b, func(q device.Queue, sweep operand.Binning, n int64) func() {
		sweep.Windows = zeros(operand.WindowTerms * n)
		spread, cuts := onHost(randomValues(operand.SpreadTerms*n, rand.Float64)), onHost([]float64{3})
		return func() {
			OpenWindows(q, sweep)
			CentreWindows(q, sweep)
			ClipWindows(q, sweep, spread, cuts, false)
		}
	})
}
