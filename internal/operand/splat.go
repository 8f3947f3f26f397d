package operand

import "jobrunner/internal/device"

// MaxChannels is the most planes that a canvas has.
const MaxChannels = 3

// Canvas is the image that events are spread over, with the phase table of their profile.
type Canvas struct {
	Pixels                  device.Buffer // float64, a plane for each channel
	Width, Height, Channels int64
	Table                   device.Buffer // float32, as package psf lays it out
	Reach                   int64         // of the table, which serves radii up to this
}

// Spot is an event in pixels. Its radius is Rejected or Outside if it is not to be drawn.
type Spot struct {
	X, Y, Radius float64
	Amplitudes   [MaxChannels]float64 // 0 if it is rejected
}

// SpotBytes is the size of a Spot.
const SpotBytes = 8 * (3 + MaxChannels)

// Radii that mark spots.
const (
	Rejected = -1
	Outside  = -2
)

// SpotColumns are N events as columns of float64, with a byte for each that is 0 unless it is rejected.
type SpotColumns struct {
	X, Y, Radius device.Buffer
	Amplitudes   [MaxChannels]device.Buffer
	Verdicts     device.Buffer
	N            int64
}

// Survey sums up a chunk of spots.
type Survey struct {
	Served, Direct, Outside int64 // spots that the table serves, that are too wide for it, and that miss the image
	Occupied                int64 // squares of 32 × 32 pixels that hold the centre of a served spot
	Flux                    [MaxChannels]float64
}

// SurveyBytes is the size of a Survey.
const SurveyBytes = 8 * (4 + MaxChannels)

// Patch is the weights of one spot, for a rectangle of the canvas.
type Patch struct {
	Weights          device.Buffer // float64, exactly the rectangle's
	Left, Top, Width int64
	Amplitudes       [MaxChannels]float64
}
