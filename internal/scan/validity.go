package scan

import (
	"fmt"
	"math"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/operand"
)

// Rule says which stored values are no measurement, besides NaN and infinity.
type Rule uint8

// The rules, in the order of RuleNames.
const (
	Auto Rule = iota
	None
	Negative
	Max
)

// RuleNames are the rules as users write them.
var RuleNames = []string{"auto", "none", "negative", "max"}

// declared is what a file and its detector say about invalid pixels.
type declared struct {
	imagefile.Validity
	eiger        bool // the type's maximum marks gaps and bad pixels
	hasUnderload bool
	underload    float64 // values below this are invalid
	gaps         bool    // modules leave gaps, which are in the mask
}

// resolve gives the valid values, those that are saturated, and the rule in words.
func (r Rule) resolve(d declared, shape frameShape) (valid, saturated operand.Range, words string) {
	t := shape.element
	if r == Auto {
		d.eiger = d.eiger && !t.IsFloat() || t == dtype.Uint32
		d.Negative = (d.Negative || isPilatus(shape)) && !t.IsUnsigned()
	} else {
		d = declared{Validity: imagefile.Validity{Negative: r == Negative}, eiger: r == Max}
	}
	valid, saturated = flow.AllFinite(), operand.Range{Lo: 1, Hi: 0, Blank: math.NaN()}
	var invalid []string
	if d.Negative {
		valid.Lo, invalid = 0, append(invalid, "negative values")
	}
	if d.hasUnderload && d.underload > valid.Lo {
		valid.Lo, invalid = d.underload, append(invalid, fmt.Sprintf("values below %s", number(d.underload)))
	}
	if d.eiger {
		valid.Hi, invalid = belowMaximum(t), append(invalid, fmt.Sprintf("the maximum of %s", t))
	}
	if d.HasBlank && !math.IsNaN(d.Blank) {
		invalid = append(invalid, excludeBlank(&valid, d.Validity, t))
	}
	if d.HasSaturation && d.Saturation < valid.Hi {
		saturated = operand.Range{Lo: above(d.Saturation, t), Hi: valid.Hi, Blank: valid.Blank}
		valid.Hi, invalid = d.Saturation, append(invalid, fmt.Sprintf("values above %s", number(d.Saturation)))
	}
	if d.gaps {
		invalid = append(invalid, "gaps between modules")
	}
	if t.IsFloat() {
		invalid = append(invalid, "NaN and infinity")
	}
	if len(invalid) == 0 {
		return valid, saturated, "none"
	}
	return valid, saturated, strings.Join(invalid, ", ")
}

// excludeBlank takes a declared blank value out of valid. A negative one whose tolerance reaches several
// counts, as -1.5 ± 1 does for a Pilatus's -1 and -2, becomes a lower limit.
func excludeBlank(valid *operand.Range, v imagefile.Validity, t dtype.Type) string {
	lo, hi := math.Ceil(v.Blank-v.BlankTolerance), math.Floor(v.Blank+v.BlankTolerance)
	switch {
	case lo < hi && hi < 0:
		valid.Lo = max(valid.Lo, above(v.Blank+v.BlankTolerance, t))
		return fmt.Sprintf("values up to %s", number(hi))
	case t == dtype.Float32:
		valid.Blank = float64(float32(v.Blank))
	case lo == hi && !t.IsFloat():
		valid.Blank = lo
	default:
		valid.Blank = v.Blank
	}
	return fmt.Sprintf("the blank value %s", number(v.Blank))
}

// isPilatus knows the detector by its grid of 195×487 modules, for the formats whose headers do not name it.
func isPilatus(f frameShape) bool {
	const rowGap, columnGap = 17, 7
	return f.element == dtype.Int32 && (f.height+rowGap)%(195+rowGap) == 0 && (f.width+columnGap)%(487+columnGap) == 0
}

func belowMaximum(t dtype.Type) float64 {
	_, greatest := t.Limits()
	return min(greatest-1, math.Nextafter(greatest, 0)) // large numbers are more than 1 apart
}

// above is the least bound that leaves out v.
func above(v float64, t dtype.Type) float64 {
	next := math.Nextafter(v, math.Inf(1))
	if t.IsFloat() {
		return next
	}
	return math.Ceil(next)
}

func number(v float64) string { return fmt.Sprintf("%.10g", v) }
