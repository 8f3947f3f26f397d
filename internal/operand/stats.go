package operand

import "jobrunner/internal/device"

// TallyBytes is the size of the count, sum, least and greatest of some pixels.
const TallyBytes = 40

// Stats is a value for each frame. Sum, Min and Max are int64 if the frames are Whole, and otherwise float64.
type Stats struct {
	Sum, Min, Max device.Buffer
	Mean          device.Buffer // float64
	Valid         device.Buffer // int64
	Overflowed    device.Buffer // uint32: 1 if the sum is beyond int64, and otherwise 0
	// Above is no result. Unless it is empty, only the pixels above a frame's float64 are tallied.
	Above device.Buffer
}
