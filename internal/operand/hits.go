package operand

import "jobrunner/internal/device"

// Search looks for hits: square windows of valid pixels that are all above a threshold, or whose sum is.
// A window's corner is the number of its first pixel in the band, and its key is that plus the pixels of the frames before.
type Search struct {
	Frames    Frames
	Threshold float64
	// Thresholds, unless it is empty, has a float64 for each pixel of the whole frame, and Threshold is the least of them.
	Thresholds device.Buffer
	Window     int64
	Summed     int64 // 1 to test the sum
	Peaks      int64 // 1 to keep only the hits whose sum beats that of every overlapping hit; the earlier wins a tie

	// The frames and the corners to try. The band must hold all the rows that decide about those.
	FirstFrame, EndFrame int64
	First, End           int64

	// Count, a uint64, grows by the number of hits. Keys, of uint64, gets theirs in any order while it has room.
	Count, Keys device.Buffer
	Capacity    int64
}

// Hits is a column for each property of N hits.
type Hits struct {
	Frame device.Buffer // int64
	Y, X  device.Buffer // int32
	Sum   device.Buffer // int64 if the frames are Whole, and otherwise float64
	N     int64
}
