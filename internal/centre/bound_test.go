package centre

import (
	"math"

	"jobrunner/internal/operand"
)

// unknown puts the pixels into groups, each with a brightness that has to be fitted along with the centre.
type unknown func(u, v float64) int

func unknownProfile(u, v float64) int { return int(math.Sqrt(u*u + v*v)) }
func unknownGains(u, v float64) int {
	return int((math.Atan2(v, u) + math.Pi) * (operand.Sectors / (2 * math.Pi)))
}

// ideal is the estimator that reaches the Cramér-Rao bound. It is told the scene, and sees every pixel without spots.
//
// Any other unbiased estimator's error is the ideal's plus an excess that is uncorrelated with it. So its mean square is
// the bound's square plus that of the excess, which a few images measure as well as hundreds would measure the whole.
type ideal struct {
	means   []float64
	scores  []vector  // the gradient of the mean's logarithm, less what the unknowns could explain
	inverse [2]vector // of the Fisher information
}

func (s scene) ideal(unknowns ...unknown) ideal {
	const step = 0.5
	d := ideal{means: s.means(), scores: make([]vector, height*width)}
	weights, groups := make([]float64, len(d.means)), make([][]int, len(unknowns))
	for i, mean := range d.means {
		u, v := s.fromBeam(i)
		if !math.IsNaN(mean) && !behindStop(u, v) {
			slope := vector{scatter(u-step, v) - scatter(u+step, v), scatter(u, v-step) - scatter(u, v+step)}
			weights[i], d.scores[i] = mean, vector{}.plus(slope, 1/(2*step*scatter(u, v)))
		}
		for k, group := range unknowns {
			groups[k] = append(groups[k], group(u, v))
		}
	}
	for range 10 {
		for _, group := range groups {
			removeMeans(d.scores, weights, group)
		}
	}
	var xx, xy, yy float64
	for i, z := range d.scores {
		xx, xy, yy = xx+weights[i]*z[0]*z[0], xy+weights[i]*z[0]*z[1], yy+weights[i]*z[1]*z[1]
	}
	determinant := xx*yy - xy*xy
	d.inverse = [2]vector{{yy / determinant, -xy / determinant}, {-xy / determinant, xx / determinant}}
	return d
}

func removeMeans(scores []vector, weights []float64, groups []int) {
	var sums [2 * width]vector
	var totals [2 * width]float64
	for i, group := range groups {
		sums[group], totals[group] = sums[group].plus(scores[i], weights[i]), totals[group]+weights[i]
	}
	for i, group := range groups {
		if weights[i] > 0 {
			scores[i] = scores[i].plus(sums[group], -1/totals[group])
		}
	}
}

// bound is the least RMS distance from the true centre that an unbiased estimator can have.
func (d ideal) bound() float64 { return math.Sqrt(d.inverse[0][0] + d.inverse[1][1]) }

// miss is the ideal's error on an image without spots.
func (d ideal) miss(image []float64) vector {
	var score vector
	for i, mean := range d.means {
		if !math.IsNaN(mean) {
			score = score.plus(d.scores[i], image[i]-mean)
		}
	}
	return vector{d.inverse[0].dot(score), d.inverse[1].dot(score)}
}
