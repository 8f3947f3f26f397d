package stages

import (
	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile"
	"jobrunner/internal/events"
	"jobrunner/internal/flow"
)

// eventReader sends the wanted columns one after the other, as they are stored.
type eventReader struct {
	file    *eventfile.File
	desc    *flow.Desc
	wanted  []int
	inbox   device.Buffer
	columns []device.Buffer
	piece   int64 // events that one thread reads at once
}

func newEventReader(file *eventfile.File, desc *flow.Desc, m flow.Memory, records int64) *eventReader {
	r := &eventReader{file: file, desc: desc, columns: make([]device.Buffer, len(desc.Columns)), piece: 1 << 19}
	var bytes, eventBytes int64
	for i, c := range desc.Columns {
		if !c.Absent() {
			r.wanted, bytes, eventBytes = append(r.wanted, i), bytes+device.Align(records*c.Bytes()), eventBytes+c.Bytes()
		}
	}
	for r.piece*eventBytes > flow.PieceBytes && r.piece > 1<<16 {
		r.piece /= 2
	}
	r.inbox = m.Inbox(bytes)
	return r
}

func (r *eventReader) Read(box flow.Box, feed flow.Feed) (flow.Mirror, error) {
	var end int64
	for _, i := range r.wanted {
		r.columns[i] = r.inbox.Slice(end, box.N*r.desc.Columns[i].Bytes())
		end += device.Align(r.columns[i].Size)
	}
	return flow.Mirror{}, mayArrive(feed.Each(int((box.N+r.piece-1)/r.piece), func(piece int) error {
		skip := int64(piece) * r.piece
		n, parts := min(r.piece, box.N-skip), make([]device.Buffer, len(r.wanted))
		for k, i := range r.wanted {
			size := r.desc.Columns[i].Bytes()
			parts[k] = r.columns[i].Slice(skip*size, n*size)
		}
		return feed.Send(parts, func(targets [][]byte) error { return r.fill(box.First+skip, int(n), targets) })
	}))
}

func (r *eventReader) fill(first int64, n int, targets [][]byte) error {
	stored := r.wanted
	if last := len(stored) - 1; last >= 0 && stored[last] == len(r.file.Columns) {
		pulses, err := r.file.Pulses()
		if err != nil {
			return err
		}
		events.NumberPulses(pulses, first, dtype.View[int32](targets[last]))
		stored = stored[:last]
	}
	return r.file.Read(stored, first, n, targets)
}

func (r *eventReader) Decode(w flow.Work, part flow.Box) flow.Block {
	return flow.Block{Box: part, Columns: r.columns, Fates: &flow.Fates{Account: w.Account()}}
}
