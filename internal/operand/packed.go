package operand

import "jobrunner/internal/device"

// MaxPackedBlock is the largest block that a device decodes, and the size that detectors write.
const MaxPackedBlock = 8192

// Packed is N frames in bitshuffle-LZ4, each cut into windows of BlockBytes decoded bytes.
type Packed struct {
	Stored device.Buffer
	// Blocks has a bitshuffle.Block for each window of each frame, with its offset in Stored.
	// Elements that do not make up a last group of 8 follow their window's block, as they are.
	Blocks      device.Buffer
	Damaged     device.Buffer // uint32 per frame, set to 1 if a block cannot be decoded
	N           int64
	ElementSize int64
	BlockBytes  int64
	FrameBytes  int64
}

// Windows is the number in one frame.
func (p *Packed) Windows() int64 { return (p.FrameBytes + p.BlockBytes - 1) / p.BlockBytes }

// Tally is a count of the stored values that are not valid.
type Tally struct {
	Type             int64 // a dtype.Type
	Valid, Saturated Range
	Counts           device.Buffer // int64: the second for the saturated values, and the first for the others
}
