package configs_test

import "testing"

// The star on the edge loses half of its 200, and the faint ones 1e-4 in their wings.
func checkSplat(t *testing.T, o output) {
	const width, rightOfCrowd, aboveEdgeStar = 160, 88, 80
	faint, bright := []float64{4000, 3200, 2000}, []float64{500, 800, 1000}
	for c, r := range o.rows(t, "images/stars", 3) {
		within(t, "the flux", r["flux"][0], faint[c]+bright[c]+200, 1e-9)
		within(t, "the lost flux", r["lost_flux"][0], 100+1e-4*(faint[c]+100), 0.03)
		var flux, x, y float64
		for i, value := range r["signal"][:aboveEdgeStar*width] {
			if i%width >= rightOfCrowd {
				flux, x, y = flux+value, x+value*(float64(i%width)+0.5), y+value*(float64(i/width)+0.5)
			}
		}
		within(t, "the bright star's flux", flux, bright[c], 0.001)
		within(t, "its x", x/flux, 120.25, 1e-4)
		within(t, "its y", y/flux, 40.75, 1e-4)
	}
}
