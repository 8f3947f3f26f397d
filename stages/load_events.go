package stages

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"jobrunner/internal/eventfile"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/eventfile/tpx3"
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
		spec.Optional("groups", spec.List(spec.Text()), "NeXus: the NXevent_data groups or monitors, by path, name or pattern. By default all but monitors and rejected events."),
		spec.Optional("hdu", spec.Int().Min(0), "FITS: the table to read, from 0; by default the one with the events."),
		spec.Optional("trigger", spec.Choice(tpx3.Triggers...), "Timepix3: the input and edge from which `tof_us` counts; by default `tdc1_rising`."),
		spec.Optional("units", spec.Map(spec.Text()), "NeXus: the units of fields that lack them or have them wrong, such as `event_time_offset: ns`."),
		spec.Optional("charge", spec.Text(), "NeXus: the log of each pulse's proton charge, if it is not the facility's usual one."),
		spec.Optional("carry", spec.Map(spec.Text()), "NeXus: columns to add, by name. Each holds the latest reading of a log at the time of the event's pulse."),
		spec.Optional("columns", spec.List(spec.Text()), "The file's columns that are passed on, and so written with the events; by default all but decimals and Arrow's times of day."),
	},
	Columns: []spec.Column{
		{Name: "event_id, event_time_offset", Help: "NeXus: as stored."},
		{Name: "tof_us, pulse_time", Type: "float64", Help: "NeXus: the time of flight in µs, and seconds from the first pulse."},
		{Name: "chip, col, row, tot, time_s, tof_us", Help: "Timepix3. `tof_us` counts from the latest trigger."},
	},
	New: newEventLoader, Group: groupEventFiles,
	Family: func(_ spec.Values, path string) string { return scan.WithoutExtension(path) },
}

func groupEventFiles(_ spec.Values, paths []string) (inputs []flow.Input, _ error) {
	for _, path := range paths {
		inputs = append(inputs, flow.Input{Paths: []string{path}, Stem: scan.WithoutExtension(path)})
	}
	return inputs, nil
}

type eventLoader struct {
	options event.Options
	carry   []spec.Entry
}

func newEventLoader(v spec.Values) (flow.Stage, error) {
	l := &eventLoader{carry: v.Map("carry"), options: event.Options{
		Groups: textsOf(v.List("groups")), Charge: v.Text("charge"), HDU: ifGiven(v, "hdu", v.Int), Units: map[string]string{},
		Trigger: v.Text("trigger"), Columns: textsOf(v.List("columns")),
	}}
	for _, entry := range v.Map("units") {
		l.options.Units[entry.Name] = entry.Text()
	}
	return l, nil
}

func (l *eventLoader) Plan(job *flow.Job, _ []*flow.Desc) (*flow.Step, error) {
	path, options := job.Input.Paths[0], l.options
	options.Warn = warnOnce(job, path)
	job.Touch(path)
	file, err := eventfile.Open(path, options)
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
	needs := flow.Needs{LeastRecords: 1024}
	if file.Format == "nexus" { // other formats may have to decode much that lies before a tile
		needs.CachedRecords = 1 << 19
	}
	planned := sync.OnceFunc(func() { warnOfOmitted(file, out, options) })
	return &flow.Step{Out: out, Needs: needs, Load: func(m flow.Memory, tile flow.Shape, _ int) flow.Reader {
		planned()
		return newEventReader(file, out, m, tile.Records)
	}}, nil
}

// warnOnce drops repeats, since several stages may read the same part of a file.
func warnOnce(job *flow.Job, path string) func(string) {
	var said sync.Map
	return func(message string) {
		if _, again := said.LoadOrStore(message, true); !again {
			job.Log.Warn(path + ": " + message)
		}
	}
}

// warnOfOmitted speaks up if the stages below take all the columns that there are, as a write of events does.
func warnOfOmitted(file *eventfile.File, out *flow.Desc, options event.Options) {
	for i, c := range file.Columns {
		if c.Stored == i && !c.PerPulse && out.Columns[i].Absent() {
			return
		}
	}
	var lost []string
	for _, omitted := range file.Omitted {
		if omitted.Lost {
			lost = append(lost, fmt.Sprintf("%s (%v)", omitted.Name, omitted.Reason))
		}
	}
	if lost = slices.Compact(lost); len(lost) > 0 && len(options.Columns) == 0 {
		options.Warnf("the events are passed on without %s; to accept that, list the columns to keep in `columns` of load_events", strings.Join(lost, ", "))
	}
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
	stream, err := events.Of(file, l.options.Columns)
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
