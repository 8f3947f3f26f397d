// Package bench measures what a machine can do, on data that it makes itself and with every result checked.
package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"jobrunner/internal/device"
	"jobrunner/internal/yamldoc"
)

// benchmark sets up variants that are timed in turn, so that a change in the machine's pace affects them alike.
type benchmark struct {
	name  string
	setUp func(*rig) experiment
}

var benchmarks = []benchmark{
	{"read", read}, {"bus", bus}, {"decode", decode}, {"integrate", integrate}, {"histogram", histogram}, {"reduce", reduce},
	{"hits", hits}, {"splat", splat},
}

// Names lists the benchmarks in the order in which they run.
func Names() (names []string) {
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	return names
}

// Options say what is measured.
type Options struct {
	Names   []string // all, if empty
	Rounds  int
	Threads int
	Memory  int64  // the data shrink to fit it; 0 leaves it to the device's size
	File    string // to read in place of a temporary one
}

// Check finds the user's mistakes before anything is measured.
func (o Options) Check() error {
	for _, name := range o.Names {
		if !slices.Contains(Names(), name) {
			return fmt.Errorf("there is no benchmark %q; %s", name, yamldoc.Suggest(name, Names()))
		}
	}
	if o.Memory > 0 && o.Memory < leastMemory {
		return fmt.Errorf("the benchmarks need at least %d MiB; raise --memory", leastMemory/mib)
	}
	if o.File == "" {
		return nil
	}
	file, _, err := openFile(o.File)
	if err != nil {
		return err
	}
	return file.Close()
}

// Run takes samples on a device, and calls starting before each benchmark. A wrong result is an error.
func Run(dev device.Device, o Options, starting func(name string)) (*Report, error) {
	report, r := &Report{Device: dev.Info(), Threads: o.Threads}, newRig(dev, o)
	for _, b := range benchmarks {
		if len(o.Names) > 0 && !slices.Contains(o.Names, b.name) {
			continue
		}
		starting(b.name)
		measured, err := r.run(b)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.name, err)
		}
		report.Benchmarks = append(report.Benchmarks, measured)
	}
	return report, nil
}

func (r *rig) run(b benchmark) (measured Benchmark, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failed, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = failed.error
		}
		err = errors.Join(err, r.release())
	}()
	r.queues = r.newQueues(r.workers)
	e := b.setUp(r)
	// The more benchmarks there are to run, the sooner a slow variant stops.
	e.patience = time.Duration(r.pick(12, 4)) * time.Second / time.Duration(cmp.Or(len(r.Names), len(benchmarks)))
	measured = Benchmark{Name: b.name, Data: e.data}
	for _, v := range slices.Concat(e.groups...) {
		measured.Results = append(measured.Results, &v.Result)
	}
	return measured, e.measure(r.Rounds)
}
