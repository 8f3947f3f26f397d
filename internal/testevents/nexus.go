// Package testevents writes event files for tests, samples and benchmarks. The same description gives the same bytes.
package testevents

import (
	"errors"
	"io"
	"math"
	"os"
	"time"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

var runStart = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// Run is a time-of-flight measurement, with the sample at the origin and the beam along z.
type Run struct {
	Pulses []float64 // seconds from the start of the run
	Charge []float64 // picocoulombs for each pulse, or nil
	Logs   []Log
	L1     float64 // metres, or 0 for a file without geometry
	Banks  []Bank
	// Nanoseconds stores times as ESS does: whole nanoseconds, those of pulses and logs since 1970.
	// Otherwise they are as at SNS: seconds from a date, and flight times as float32 microseconds.
	Nanoseconds bool
}

// Log is a quantity recorded during a run.
type Log struct {
	Name, Unit    string
	Times, Values []float64 // the times in seconds from the start of the run
}

// Bank is a detector and its events.
type Bank struct {
	Name   string
	Pixels []Pixel
	// Events is called for each pulse in turn, and may reuse its slices. Flight times are in microseconds.
	Events func(pulse int) (ids []uint32, flightTimes []float32)
}

// Pixel is a pixel's id, and its position in metres.
type Pixel struct {
	ID      uint32
	X, Y, Z float64
}

// WriteNeXus writes the banks as /entry/NAME_events, uncompressed, holding one pulse's events at a time.
func WriteNeXus(path string, run Run) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	file := h5write.New(out)
	entry := group(file.Group, "entry", "NXentry")
	entry.Dataset("start_time", runStart.Format(time.RFC3339))
	logs := group(entry, "DASlogs", "NXcollection")
	for _, log := range run.Logs {
		run.writeLog(logs, log)
	}
	if run.Charge != nil {
		run.writeLog(logs, Log{"proton_charge", "picoCoulombs", run.Pulses, run.Charge})
	}
	if run.L1 != 0 {
		run.writeGeometry(entry)
	}
	for _, bank := range run.Banks {
		err = errors.Join(err, run.writeEvents(group(entry, bank.Name+"_events", "NXevent_data"), bank))
	}
	return errors.Join(err, file.Close(), out.Close())
}

func group(parent *h5write.Group, name, class string) *h5write.Group {
	g := parent.Subgroup(name)
	g.Attr("NX_class", class)
	return g
}

func (r Run) writeTimes(g *h5write.Group, name, originKey string, seconds []float64) {
	if !r.Nanoseconds {
		g.Dataset(name, seconds).Attr("units", "second").Attr(originKey, runStart.Format(time.RFC3339))
		return
	}
	stamps := make([]int64, len(seconds))
	for i, s := range seconds {
		stamps[i] = runStart.UnixNano() + int64(math.Round(s*1e9))
	}
	g.Dataset(name, stamps).Attr("units", "ns")
}

func (r Run) writeLog(parent *h5write.Group, log Log) {
	g := group(parent, log.Name, "NXlog")
	r.writeTimes(g, "time", "start", log.Times)
	g.Dataset("value", log.Values).Attr("units", log.Unit)
}

func (r Run) writeGeometry(entry *h5write.Group) {
	group(entry, "sample", "NXsample").Dataset("depends_on", ".")
	instrument := group(entry, "instrument", "NXinstrument")
	source := group(instrument, "source", "NXsource")
	source.Dataset("depends_on", "transformations/position")
	group(source, "transformations", "NXtransformations").Dataset("position", -r.L1).
		Attr("transformation_type", "translation").Attr("vector", []float64{0, 0, 1}).Attr("units", "m").Attr("depends_on", ".")
	for _, bank := range r.Banks {
		var ids []uint32
		var x, y, z []float64
		for _, p := range bank.Pixels {
			ids, x, y, z = append(ids, p.ID), append(x, p.X), append(y, p.Y), append(z, p.Z)
		}
		detector := group(instrument, bank.Name, "NXdetector")
		detector.Dataset("depends_on", ".")
		detector.Dataset("detector_number", ids)
		detector.Dataset("x_pixel_offset", x).Attr("units", "m")
		detector.Dataset("y_pixel_offset", y).Attr("units", "m")
		detector.Dataset("z_pixel_offset", z).Attr("units", "m")
	}
}

func (r Run) writeEvents(g *h5write.Group, bank Bank) error {
	t, unit := dtype.Float32, "microsecond"
	if r.Nanoseconds {
		t, unit = dtype.Uint32, "ns"
	}
	idStream, timeStream := g.Stream("event_id", dtype.Uint32), g.Stream("event_time_offset", t)
	timeStream.Attr("units", unit)
	index, events := make([]uint64, len(r.Pulses)), uint64(0)
	for pulse := range r.Pulses {
		ids, flightTimes := bank.Events(pulse)
		index[pulse], events = events, events+uint64(len(ids))
		if _, err := idStream.Write(dtype.Bytes(ids)); err != nil {
			return err
		}
		if err := r.writeFlightTimes(timeStream, flightTimes); err != nil {
			return err
		}
	}
	g.Dataset("event_index", index)
	r.writeTimes(g, "event_time_zero", "offset", r.Pulses)
	return nil
}

func (r Run) writeFlightTimes(w io.Writer, microseconds []float32) error {
	stored := dtype.Bytes(microseconds)
	if r.Nanoseconds {
		whole := make([]uint32, len(microseconds))
		for i, us := range microseconds {
			whole[i] = uint32(math.Round(float64(us) * 1e3))
		}
		stored = dtype.Bytes(whole)
	}
	_, err := w.Write(stored)
	return err
}
