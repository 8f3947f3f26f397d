package stages_test

import (
	"fmt"
	"math"
	"testing"

	"jobrunner/internal/testscan"
)

func TestRegionsSumTheirValidPixels(t *testing.T) {
	l := newLab(t)
	value := func(y, x int) float64 { return float64(3 + 2*y + x%7) }
	gain := func(_, x int) float64 { return float64(1 + x%2) }
	l.scan("scan", testscan.Scan{Frames: 2, Extra: map[string]any{"/entry/i0": []float64{1, 4}}, Pixels: paint(func(frame, y, x int) float64 {
		if frame == 1 && y == 12 {
			return math.Inf(1)
		}
		return value(y, x)
	})})
	l.image("flat.npy", gain)
	l.image("labels.npy", func(y, x int) float64 { return float64(y / 20 * 5 * (x / 50)) })
	rows := l.reduced("use: mask, rectangles: {x: [40, 41], y: [0, 60]}", "use: correct, flat: flat.npy",
		"use: roi, poni: detector.poni, unit: r_mm, labels: labels.npy, regions: {box: {x: [30, 70], y: [5, 25]}, row: {y: [12, 13]}, ring: {range: [1, 2]}, "+
			"image: {file: labels.npy}}", byMonitor)
	for name, holds := range map[string]func(y, x int) bool{
		"box":      func(y, x int) bool { return x >= 30 && x < 70 && y >= 5 && y < 25 },
		"row":      func(y, _ int) bool { return y == 12 },
		"ring":     func(y, x int) bool { return radiusMM(y, x) >= 1 && radiusMM(y, x) < 2 },
		"image":    func(y, x int) bool { return y >= 20 && x >= 50 },
		"label_5":  func(y, x int) bool { return y >= 20 && y < 40 && x >= 50 },
		"label_10": func(y, x int) bool { return y >= 40 && x >= 50 },
	} {
		for frame, got := range rows {
			var sum, variance, valid float64
			for i := range height * width {
				if y, x := i/width, i%width; holds(y, x) && x != 40 && (frame == 0 || y != 12) {
					sum, variance, valid = sum+value(y, x)/gain(y, x), variance+value(y, x)/gain(y, x)/gain(y, x), valid+1
				}
			}
			if valid == 0 {
				sum, variance = math.NaN(), math.NaN()
			}
			near(t, name+"_sum", got.number(name+"_sum"), sum/got.number("i0"), 1e-12)
			near(t, name+"_sigma", got.number(name+"_sigma"), math.Sqrt(variance)/got.number("i0"), 1e-12)
			near(t, name+"_valid", got.number(name+"_valid"), valid, 0)
		}
	}
}

func TestRegionMayCrossTheSeamOfTheAzimuth(t *testing.T) {
	l := newLab(t)
	l.scan("scan", testscan.Scan{Frames: 1, Pixels: paint(func(_, _, x int) float64 { return float64(1 + x/beamX) })})
	got := l.rows("use: roi, poni: detector.poni, regions: {a: {azimuth_range: [170, -170]}, b: {azimuth_range: [170, 190]}, c: {azimuth_range: [-10, 10]}}")[0]
	near(t, "the pixels on the right", got.number("c_valid"), 50*50*math.Tan(math.Pi/18), 0.02)
	for name, level := range map[string]float64{"a": 1, "b": 1, "c": 2} {
		near(t, name, got.number(name+"_sum"), level*got.number("c_valid"), 0)
	}
}

func TestRegionsHaveATrueSigma(t *testing.T) {
	l := newLab(t)
	l.counted("scan", 9, flickering(16)...)
	l.image("labels.npy", func(y, x int) float64 { return float64(1 + y/10*20 + x/5) })
	var chi, n float64
	for _, got := range l.reduced("use: average, every: 2", "use: roi, labels: labels.npy", byMonitor) {
		for label := 1; label <= 120; label++ {
			name := fmt.Sprint("label_", label)
			deviation := (got.number(name+"_sum") - 9*50) / got.number(name+"_sigma")
			chi, n = chi+deviation*deviation, n+1
		}
	}
	near(t, "χ²", chi/n, 1, 0.15)
}

func TestRegionsNameTheirMistakes(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 1, 1)
	l.image("half.npy", func(int, int) float64 { return 0.5 })
	l.refusesToReduce([]string{`"far" holds no pixel`}, "use: roi, regions: {far: {y: [70, 80]}}")
	l.refusesToReduce([]string{"poni"}, "use: roi, regions: {ring: {range: [1, 2]}}")
	l.refusesToReduce([]string{"half.npy", "whole numbers"}, "use: roi, labels: half.npy")
	l.refusesToReduce([]string{"give regions"}, "use: roi")
}
