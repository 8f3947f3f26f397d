package stages

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"jobrunner/internal/flow"
)

// checkAxes fails unless all the curves have the same bins. The message calls them by the names.
func checkAxes(names []string, curves ...*flow.Desc) error {
	first := curves[0].Axes
	differs := slices.IndexFunc(curves, func(d *flow.Desc) bool {
		return !slices.EqualFunc(first, d.Axes, func(a, b flow.Axis) bool { return a.Unit == b.Unit && slices.Equal(a.Values, b.Values) })
	})
	if differs < 0 {
		return nil
	}
	lo, hi, remedy := math.Inf(1), math.Inf(-1), "the same unit, bins and range"
	for _, d := range curves {
		centres := d.Axes[0].Values
		last := len(centres) - 1
		lo, hi = min(lo, centres[0]-(centres[min(1, last)]-centres[0])/2), max(hi, centres[last]+(centres[last]-centres[max(last-1, 0)])/2)
	}
	if first[0].Unit == curves[differs].Axes[0].Unit {
		perUnit := math.Pow(10, 3-math.Floor(math.Log10(hi))) // four digits, rounded outwards
		remedy = fmt.Sprintf("the same bins, and a range such as [%.4g, %.4g]", max(math.Floor(lo*perUnit), 0)/perUnit, math.Ceil(hi*perUnit)/perUnit)
	}
	return fmt.Errorf("the axes differ: %s has %s, and %s has %s; integrate with %s",
		names[0], describeAxes(first), names[differs], describeAxes(curves[differs].Axes), remedy)
}

func describeAxes(axes []flow.Axis) string {
	parts := make([]string, len(axes))
	for i, a := range axes {
		parts[i] = fmt.Sprintf("%d bins centred from %.7g to %.7g %s", len(a.Values), a.Values[0], a.Values[len(a.Values)-1], a.Unit)
	}
	return strings.Join(parts, " by ")
}

// binAt finds the bin that is centred on x, to a hundredth of its width, which allows for text with few digits.
func binAt(centres []float64, x float64) (bin int, ok bool) {
	if len(centres) == 1 {
		return 0, math.Abs(x-centres[0]) <= 1e-4*math.Abs(x)
	}
	above, _ := slices.BinarySearch(centres, x)
	above = min(max(above, 1), len(centres)-1)
	if bin = above; x-centres[above-1] < centres[above]-x {
		bin--
	}
	return bin, math.Abs(x-centres[bin]) <= (centres[above]-centres[above-1])/100
}
