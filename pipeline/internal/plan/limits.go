package plan

import "jobrunner/internal/device"

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30
)

// Limits is what a device allows, and what makes it fast.
type Limits struct {
	Host, Device int64 // budgets in bytes; on the CPU all memory counts against both
	OnHost       bool  // the device is the CPU
	Threads      int
	Slots        int

	Lanes        int64 // records that kernels take side by side
	TileBytes    int64 // pinned memory per slot beyond which nothing is gained
	SentBytes    int64 // the same for what goes through the ring, and so pins nothing of its own
	ScratchBytes int64 // the same for device memory
	BlockBytes   int64 // decoded pixels that stay in the cache; 0 on a GPU
}

// NewLimits gives the limits for a device. A memory of 0 leaves the budget to the device's size.
func NewLimits(info device.Info, threads int, memory int64) Limits {
	// Eight slots keep reading, upload, kernels and writing busy at once, with some slack.
	l := Limits{
		Host: 8 * gib, Device: info.Memory / 10 * 6, Threads: threads, Slots: 8,
		Lanes: 32, TileBytes: 32 * mib, SentBytes: 64 * mib, ScratchBytes: gib,
	}
	if info.Host {
		// The spare slots hold finished tiles while they wait for their turn to be written.
		l = Limits{
			Host: l.Device, Device: l.Device, OnHost: true, Threads: threads, Slots: threads + max(1, threads/2),
			Lanes: 8, TileBytes: 16 * mib, ScratchBytes: 48 * mib, BlockBytes: 256 * kib,
		}
	}
	if memory > 0 {
		l.Host, l.Device = memory, min(memory, info.Memory)
	}
	return l
}

// Bytes is the memory that a pass takes.
type Bytes struct {
	Pinned, Scratch  int64 // for each slot
	Sent             int64 // for each slot too: its inboxes, which is the most that it adds to the ring of pinned buffers
	State, Constants int64
	Held             int64 // on the host, by the steps themselves
}

// Totals gives the bytes on the host and on the device with this many slots.
// Constants count on both, as the host keeps what it has built.
func (l Limits) Totals(b Bytes, slots int) (onHost, onDevice int64) {
	pinned, resident := int64(slots)*(b.Pinned+b.Sent)+b.Held, int64(slots)*b.Scratch+b.State+b.Constants
	if l.OnHost {
		return pinned + resident, pinned + resident
	}
	return pinned + b.Constants, resident
}

// Fits reports whether this many slots stay within the budgets.
func (l Limits) Fits(b Bytes, slots int) bool {
	onHost, onDevice := l.Totals(b, slots)
	return onHost <= l.Host && onDevice <= l.Device
}
