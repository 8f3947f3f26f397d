// Package portable has transcendental functions that return the same bits on every machine.
//
// Those of package math do not: they use assembly on some CPUs, and the compiler fuses their products
// with sums on others. Here every product is rounded by a conversion or fused on purpose with math.FMA.
// Results are within 2 ulp of the true value, and special cases are those of package math.
package portable

import "math"

// polynomial evaluates coefficients, highest power first, at x.
func polynomial(x float64, coefficients []float64) float64 {
	sum := coefficients[0]
	for _, c := range coefficients[1:] {
		sum = float64(sum*x) + c
	}
	return sum
}

// exactSum returns a+b and its rounding error.
func exactSum(a, b float64) (sum, rest float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// exactProduct returns a×b and its rounding error.
func exactProduct(a, b float64) (product, rest float64) {
	product = float64(a * b)
	return product, math.FMA(a, b, -product)
}
