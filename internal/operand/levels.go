package operand

import "jobrunner/internal/device"

// Levels is a histogram for each frame, of equal bins from its least pixel to its greatest.
// Integers have a bin each or, if there are too few bins, one for every 2, 4, 8, ... of them.
type Levels struct {
	// Min and Max are as in Stats. If they are empty, every frame spans Lo to Hi.
	Min, Max device.Buffer
	Lo, Hi   float64
	Bins     int64         // the most that a frame may use
	Counts   device.Buffer // Bins of int64 for each frame
	// Pooled is 1 if all frames add to a single histogram from Lo to Hi, which the caller clears.
	Pooled int64
}

// Image is where a kernel writes frames, with no gaps. Only a float type can hold the NaN of a pixel that is not valid.
type Image struct {
	Pixels device.Buffer
	Type   int64 // a dtype.Type
}
