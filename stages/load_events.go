package stages

import (
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/events"
	"jobrunner/internal/flow"
	"jobrunner/internal/scan"
	"jobrunner/internal/spec"
)

var loadEventsSpec = spec.Spec{
	Name: "load_events", Version: 1,
	Summary: "Reads events from NeXus, FITS, Timepix3, PSFEVENTS1, Parquet, Arrow or CSV files.",
	Help:    "Each file is a job, and none needs to fit in memory. Only the columns that later stages use are read. Their names match in any letter case.",
	Example: "use: load_events\ncarry:\n  temperature: /entry/sample/temperature",
	Gives:   flow.Events,
	Fields: []spec.Field{
		spec.Optional("groups", spec.List(spec.Text()), "NeXus: the NXevent_data groups, by path, name or pattern. By default all but monitors and rejected events."),
		spec.Optional("hdu", spec.Int().Min(0), "FITS: the table to read, from 0; by default the one with the events."),
		spec.Optional("units", spec.Map(spec.Text()), "NeXus: the units of fields that lack them or have them wrong, such as `event_time_offset: ns`."),
		spec.Optional("charge", spec.Text(), "NeXus: the log of each pulse's proton charge, if it is not the facility's usual one."),
		spec.Optional("carry", spec.Map(spec.Text()), "NeXus: columns to add, by name. Each holds the latest reading of a log at the time of the event's pulse."),
		spec.Optional("columns", spec.List(spec.Text()), "The file's columns that are passed on, and so written with the events; by default all."),
	},
	Columns: []spec.Column{
		{Name: "event_id, event_time_offset", Help: "NeXus: as stored."},
		{Name: "tof_us, pulse_time", Type: "float64", Help: "NeXus: the time of flight in µs, and seconds from the first pulse."},
		{Name: "chip, col, row, tot, time_s, tof_us", Help: "Timepix3. `tof_us` counts from the latest trigger."},
	},
	New: newEventLoader, Group: groupEventFiles,
}

func groupEventFiles(_ spec.Values, paths []string) (inputs []flow.Input, _ error) {
	for _, path := range paths {
		inputs = append(inputs, flow.Input{Paths: []string{path}, Stem: scan.WithoutExtension(path)})
	}
	return inputs, nil
}

type eventLoader struct {
	options event.Options
	columns []string
	carry   []spec.Entry
}

func newEventLoader(v spec.Values) (flow.Stage, error) {
	l := &eventLoader{columns: textsOf(v.List("columns")), carry: v.Map("carry"), options: event.Options{
		Groups: textsOf(v.List("groups")), Charge: v.Text("charge"), HDU: ifGiven(v, "hdu", v.Int), Units: map[string]string{},
	}}
	for _, entry := range v.Map("units") {
		l.options.Units[entry.Name] = entry.Text()
	}
	return l, nil
}

func textsOf(list []spec.Value) (texts []string) {
	for _, item := range list {
		texts = append(texts, item.Text())
	}
	return texts
}

func (l *eventLoader) Plan(job *flow.Job, _ []*flow.Desc) (*flow.Step, error) {
	job.Touch(job.Input.Paths[0])
	file, err := eventfile.Open(job.Input.Paths[0], l.options)
	if err != nil {
		return nil, mayArrive(err)
	}
	job.Defer(func() { _ = file.Close() }) // it was only read
	job.Account.Expect(file.Events)
	stream, err := l.describe(file)
	if touchFiles(job, file); err != nil {
		return nil, mayArrive(err)
	}
	job.Log.Info("found events", zap.String("format", file.Format), zap.Int64("events", file.Events), zap.Strings("columns", stream.Names()))
	out := &flow.Desc{Kind: flow.Events, Records: file.Events, Detail: stream, Tabulate: survivors}
	for _, c := range append(slices.Clip(file.Columns), event.Column{Type: events.PulseNumbers}) {
		out.Columns = append(out.Columns, flow.Column{Name: c.Name, Unit: c.Unit, Type: c.Type, Wanted: new(bool)})
	}
	return &flow.Step{Out: out, Needs: flow.Needs{LeastRecords: 1024}, Load: func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
		return newEventReader(file, out, m, tile.Records)
	}}, nil
}

// Probe tells a finished file from one that may grow.
func (l *eventLoader) Probe(job *flow.Job) (whole bool, err error) {
	files, whole, err := eventfile.Peek(job.Input.Paths[0], l.options)
	for _, path := range files {
		job.Touch(path)
	}
	return whole, err
}

func (l *eventLoader) describe(file *eventfile.File) (*events.Stream, error) {
	stream, err := events.Of(file, l.columns)
	if err == nil && l.options.Charge != "" {
		_, err = file.Charge()
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range l.carry {
		field, err := stream.Log(entry.Text())
		if field.Name = entry.Name; err == nil {
			err = stream.Add(field)
		}
		if err != nil {
			return nil, fmt.Errorf("carry: %w", err)
		}
	}
	return stream, nil
}

// touchFiles follows any reading of headers, since links may lead to further files.
func touchFiles(job *flow.Job, file *eventfile.File) {
	if file == nil { // the events were found in frames
		return
	}
	for _, path := range file.Files() {
		job.Touch(path)
	}
}

func mayArrive(err error) error {
	if errors.Is(err, event.ErrIncomplete) {
		return flow.Incomplete{Cause: err}
	}
	return err
}

// eventReader sends the wanted columns one after the other, as they are stored.
type eventReader struct {
	file    *eventfile.File
	desc    *flow.Desc
	wanted  []int
	tile    flow.Mirror
	columns []device.Buffer
}

// pieceEvents is what one thread reads at once.
const pieceEvents = 1 << 19

func newEventReader(file *eventfile.File, desc *flow.Desc, m flow.Memory, records int64) *eventReader {
	r := &eventReader{file: file, desc: desc, columns: make([]device.Buffer, len(desc.Columns))}
	var bytes int64
	for i, c := range desc.Columns {
		if !c.Absent() {
			r.wanted, bytes = append(r.wanted, i), bytes+device.Align(records*c.Bytes())
		}
	}
	r.tile = m.Mirror(bytes)
	return r
}

func (r *eventReader) Read(box flow.Box, each flow.Parallel) (flow.Mirror, error) {
	starts, end := make([]int64, len(r.wanted)), int64(0)
	for k, i := range r.wanted {
		bytes := box.N * r.desc.Columns[i].Bytes()
		starts[k], r.columns[i], end = end, r.tile.Device.Slice(end, bytes), end+device.Align(bytes)
	}
	return r.tile.Head(end), mayArrive(each(int((box.N+pieceEvents-1)/pieceEvents), func(piece int) error {
		skip := int64(piece) * pieceEvents
		n, targets := min(pieceEvents, box.N-skip), make([][]byte, len(r.wanted))
		for k, i := range r.wanted {
			size := r.desc.Columns[i].Bytes()
			targets[k] = r.tile.Host[starts[k]+skip*size:][:n*size]
		}
		return r.fill(box.First+skip, int(n), targets)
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
