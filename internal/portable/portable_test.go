package portable

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
)

type function struct {
	name         string
	ours, theirs func(x, y float64) float64
	// Arguments have binary exponents in [least, greatest), and either sign if signed.
	least, greatest int
	signed          bool
}

func unary(f func(float64) float64) func(x, y float64) float64 {
	return func(x, _ float64) float64 { return f(x) }
}

var functions = []function{
	{"sin", unary(Sin), unary(math.Sin), -10, 44, true},
	{"cos", unary(Cos), unary(math.Cos), -10, 44, true},
	{"atan", unary(Atan), unary(math.Atan), -12, 12, true},
	{"atan2", Atan2, math.Atan2, -6, 6, true},
	{"asin", unary(Asin), unary(math.Asin), -8, 0, true},
	{"exp", unary(Exp), unary(math.Exp), -10, 9, true},
	{"log", unary(Log), unary(math.Log), -3, 3, false},
	{"log", unary(Log), unary(math.Log), -1070, 1020, false},
	{"pow", Pow, math.Pow, -7, 7, false},
}

func (f function) arguments() [][2]float64 {
	random := rand.NewPCG(1, 2)
	arguments := make([][2]float64, 20000)
	for i := range arguments {
		for j := range 2 {
			mantissa, choice := random.Uint64()>>11|1<<52, random.Uint64()
			arguments[i][j] = math.Ldexp(float64(mantissa), f.least+int(choice>>1%uint64(f.greatest-f.least))-52)
			if choice&1 == 1 && (f.signed || j == 1) {
				arguments[i][j] = -arguments[i][j]
			}
		}
	}
	return arguments
}

func TestWithinTwoUlpOfTheCLibrary(t *testing.T) {
	python := testenv.Python(t)
	for _, f := range functions {
		arguments := f.arguments()
		var input bytes.Buffer
		for _, a := range arguments {
			fmt.Fprintln(&input, f.name, a[0], a[1])
		}
		command := exec.CommandContext(t.Context(), python, "testdata/truth.py")
		command.Stdin = &input
		output, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Fields(string(output))
		for i, a := range arguments {
			want, err := strconv.ParseFloat(lines[i], 64)
			if err != nil {
				t.Fatal(err)
			}
			got := f.ours(a[0], a[1])
			if ulps := int64(math.Float64bits(got) - math.Float64bits(want)); ulps < -2 || ulps > 2 {
				t.Fatalf("%s%v = %v, %d ulp from %v", f.name, a, got, ulps, want)
			}
		}
	}
}

func TestSpecialCasesAreThoseOfMath(t *testing.T) {
	values := []float64{0, math.Copysign(0, -1), 1, -1, 2, -2, 3, -3, 0.5, -0.5, 800, -800, math.Inf(1), math.Inf(-1), math.NaN()}
	for _, f := range functions {
		for _, x := range values {
			for _, y := range values {
				got, want := f.ours(x, y), f.theirs(x, y)
				near := got == want || math.Abs(got/want-1) < 1e-13
				if math.IsNaN(got) != math.IsNaN(want) || !math.IsNaN(want) && (!near || math.Signbit(got) != math.Signbit(want)) {
					t.Errorf("%s(%v, %v) = %v, want %v", f.name, x, y, got, want)
				}
			}
		}
	}
}

// Stored results depend on these bits, so the digest holds for every CPU, compiler and GOAMD64 level.
func TestSameBitsEverywhere(t *testing.T) {
	const want = "c600970b2f2ddb8c14bbfe870b795c8a"
	digest := sha256.New()
	for _, f := range functions {
		for _, a := range f.arguments() {
			digest.Write(strconv.AppendUint(nil, math.Float64bits(f.ours(a[0], a[1])), 16))
		}
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)[:16]); got != want {
		t.Errorf("digest of all results is %s, want %s", got, want)
	}
}
