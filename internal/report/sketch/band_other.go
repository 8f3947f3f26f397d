//go:build !amd64 || purego

package sketch

import "math"

func addMany(_, _ band) (done int) { return 0 }

func meanMany(band, []float64, int) (done int) { return 0 }

func halveMany(_, _, _ []float64) (done int) { return 0 }

func leastOfMany([]float64) (least float64, done int) { return math.Inf(1), 0 }

func packMany([]byte, []float64, float64) (done int) { return 0 }
