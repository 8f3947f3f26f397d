package plan

import (
	"slices"

	"jobrunner/internal/device"
	"jobrunner/internal/flow"
)

// Arena hands out a slot's memory in the order asked. The same calls always give the same buffers.
type Arena struct {
	OnHost        bool
	Pinned        []byte
	Slot, Shared  device.Buffer
	Constants     map[string]device.Buffer
	counting      bool
	scratchShared bool
	used          Bytes
	endPages      int64
	uses          []*flow.Constant
}

func (a *Arena) take(from device.Buffer, used *int64, bytes int64) device.Buffer {
	offset := *used
	*used += device.Align(bytes)
	if a.counting || bytes == 0 {
		return device.Buffer{Size: bytes}
	}
	return from.Slice(offset, bytes)
}

func (a *Arena) pinned(bytes int64) []byte {
	return a.take(device.HostBuffer(a.Pinned), &a.used.Pinned, bytes).Bytes()
}

// Scratch implements flow.Memory.
func (a *Arena) Scratch(bytes int64) device.Buffer {
	if a.scratchShared {
		return a.State(bytes)
	}
	return a.take(a.Slot, &a.used.Scratch, bytes)
}

// Partials implements flow.Memory.
func (a *Arena) Partials(bytes int64) device.Buffer {
	if a.OnHost {
		return device.Buffer{}
	}
	return a.Scratch(bytes)
}

// State implements flow.Memory.
func (a *Arena) State(bytes int64) device.Buffer { return a.take(a.Shared, &a.used.State, bytes) }

// Stripes implements flow.Memory.
func (a *Arena) Stripes(bytes int64) device.Buffer {
	if !a.OnHost {
		return device.Buffer{}
	}
	return a.State(bytes)
}

// Mirror implements flow.Memory.
func (a *Arena) Mirror(bytes int64) flow.Mirror {
	host := a.pinned(bytes)
	if a.OnHost {
		return flow.Mirror{Host: host, Device: device.HostBuffer(host)}
	}
	return flow.Mirror{Host: host, Device: a.take(a.Slot, &a.used.Scratch, bytes)}
}

// Inbox implements flow.Memory.
func (a *Arena) Inbox(bytes int64) device.Buffer {
	if a.OnHost {
		return a.Mirror(bytes).Device
	}
	a.used.Sent += device.Align(bytes)
	return a.take(a.Slot, &a.used.Scratch, bytes)
}

// Constant implements flow.Memory.
func (a *Arena) Constant(c *flow.Constant) device.Buffer {
	switch {
	case c == nil:
		return device.Buffer{}
	case !a.counting:
		return a.Constants[c.Key]
	case !slices.ContainsFunc(a.uses, func(u *flow.Constant) bool { return u.Key == c.Key }):
		a.uses = append(a.uses, c)
		a.used.Constants += device.Align(c.Size)
	}
	return device.Buffer{Size: c.Size}
}
