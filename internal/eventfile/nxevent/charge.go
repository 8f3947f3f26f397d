package nxevent

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"jobrunner/internal/eventfile/event"
)

// chargeLogs are where SNS, ISIS, ESS and plain NeXus files keep the charge of each pulse.
var chargeLogs = []string{
	"DASlogs/proton_charge", "framelog/proton_charge", "neutron_prod_info/pulse_charge", "instrument/source/pulse_charge",
	"proton_charge", "instrument/source/proton_charge",
}

func (r *Reader) findCharge() (series, error) {
	if r.options.Charge != "" {
		s, err := r.findLog(r.options.Charge)
		if err != nil { // not an ErrAbsent, since it was asked for
			return s, fmt.Errorf("`charge`: %s", err.Error())
		}
		return s, nil
	}
	var broken error
	for _, at := range chargeLogs {
		s, err := seriesAt(r.entry, at)
		if s.value != nil {
			return s, nil
		}
		broken = cmp.Or(broken, err)
	}
	logs, err := r.logGroups()
	// ISIS's runlog has a running total under the same name.
	logs = slices.DeleteFunc(logs, func(n node) bool { return n.name() != "proton_charge" || n.parent.name() == "runlog" })
	if err == nil && len(logs) > 0 {
		return seriesAt(preferReadable(logs)[0].Group, ".")
	}
	if err := cmp.Or(broken, err); err != nil {
		return series{}, err
	}
	return series{}, event.Absent("it has no log of proton charge; if that goes by another name, give it in the field `charge` of load_events")
}

// Charge reads the proton charge of each pulse. A log with as many values as there are pulses is taken in its order.
func (r *Reader) Charge() (*event.Charge, error) {
	t, err := r.timing()
	if err != nil {
		return nil, err
	}
	s, err := r.findCharge()
	if err != nil {
		return nil, err
	}
	charge := &event.Charge{}
	if charge.Unit, err = r.unit(s.value); err != nil {
		return nil, err
	}
	if s.value.Len() == len(t.Times) {
		charge.PerPulse, err = s.value.Float64s()
		return charge, err
	}
	log, err := r.readLog(s)
	if err != nil {
		return nil, err
	}
	charge.PerPulse, err = t.spread(log)
	return charge, err
}

// spread gives each reading within the run to the nearest pulse. So the total is kept when banks skip pulses without events.
func (t *timing) spread(log *event.Log) ([]float64, error) {
	if len(t.Times) == 0 {
		return nil, nil
	}
	order := inOrder(t.Times)
	order = slices.CompactFunc(order, func(a, b int) bool { return t.Times[a] == t.Times[b] })
	charges, served := make([]float64, len(t.Times)), make([]bool, len(t.Times))
	earliest, latest := t.Times[order[0]]-t.period/2, t.Times[order[len(order)-1]]+t.period/2
	for i, when := range log.Times {
		if when < earliest || when > latest {
			continue
		}
		at := sort.Search(len(order)-1, func(k int) bool { return t.Times[order[k]] >= when })
		if at > 0 && when-t.Times[order[at-1]] <= math.Abs(t.Times[order[at]]-when) {
			at--
		}
		charges[order[at]] += log.Values[i]
		served[order[at]] = true
	}
	// A few readings get lost at any facility; a log that misses more is not one of pulses.
	if lacking := len(slices.DeleteFunc(slices.Clone(order), func(pulse int) bool { return served[pulse] })); lacking > len(order)/100 {
		return nil, fmt.Errorf("the log %s has no charge for %d of the %d pulses; name a log with a value for each in the field `charge` of load_events",
			log.Path, lacking, len(order))
	}
	return charges, nil
}
