package kernels

import (
	"sync"

	"jobrunner/internal/bitshuffle"
	"jobrunner/internal/device"
	"jobrunner/internal/operand"
)

const unpackThreads, windowsPerGroup = 64, 2

type unpackArgs struct {
	packed                operand.Packed
	windows, first, count int64
	out                   device.Buffer
	stride                int64
}

// Unpack decodes count windows of each frame, from window first on. Frames are stride bytes apart in out.
// What it writes for a damaged block is not defined.
func Unpack(q device.Queue, packed operand.Packed, first, count int64, out device.Buffer, stride int64) {
	a := unpackArgs{packed, packed.Windows(), first, count, out, stride}
	if q.Host() {
		a.twin()
		return
	}
	launch(q, "unpack", device.Grid{X: int(ceilDiv(count, windowsPerGroup)), Y: int(packed.N), Threads: unpackThreads}, a)
}

var planeBuffers = sync.Pool{New: func() any { return new([operand.MaxPackedBlock]byte) }}

func (a *unpackArgs) twin() {
	planes := planeBuffers.Get().(*[operand.MaxPackedBlock]byte)
	defer planeBuffers.Put(planes)
	p := &a.packed
	for frame := range p.N {
		for i, block := range device.Elements[bitshuffle.Block](p.Blocks)[frame*a.windows+a.first:][:a.count] {
			in := p.Stored.Bytes()[block.Offset:]
			out := a.out.Bytes()[frame*a.stride+int64(i)*p.BlockBytes:][:min(p.BlockBytes, p.FrameBytes-(a.first+int64(i))*p.BlockBytes)]
			shuffled := len(out) - len(out)%int(8*p.ElementSize)
			if shuffled > 0 && bitshuffle.DecodeBlock(out[:shuffled], in[:block.Size], planes[:], int(p.ElementSize)) != nil {
				uint32s(p.Damaged)[frame] = 1
			}
			copy(out[shuffled:], in[block.Size:])
		}
	}
}
