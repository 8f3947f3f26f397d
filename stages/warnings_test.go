package stages_test

import (
	"os"
	"strings"
	"testing"

	"jobrunner/internal/testenv"
	"jobrunner/internal/testevents"
)

func TestAJobWithNothingToShowDrawsAWarning(t *testing.T) {
	l := newLab(t)
	l.exact("scan", 100, 1)
	l.run("use: load_frames, carry: {i0: /entry/i0}", binRadially, byMonitor, writeResult).warns()
	l.run("use: load_frames, carry: {i0: /entry/i0}", plain+"bins: 10, range: [900, 1000]", writeResult).warns("no usable pixel lies in the range")

	l.exact("scan", 100, 0)
	o := l.run("use: load_frames, carry: {i0: /entry/i0}", binRadially, byMonitor, writeResult)
	o.warns("all that it read was rejected")
	if page := string(testenv.Must(os.ReadFile(o.Report))(t)); !strings.Contains(page, "<h1>1 job finished, but 1 rejected all frames") {
		t.Error("the report does not say that the job used nothing")
	}
}

func TestAPatternInDSpacingDrawsNoAdviceAboutIntegrate(t *testing.T) {
	l := newEventLab(t)
	l.nexus("run.nxs", steadyRun(7))
	l.file("constants.csv", []byte("id,DIFC\n7,1000\n"))
	l.run(loadEvents, "use: convert, to: dspacing, calibration: constants.csv", "use: histogram, axes: [{column: dspacing, range: [0, 2], bins: 2}]",
		"use: curve", "use: write, table: patterns, format: xye").warns()
}

func TestAReferenceWithAnotherUnitOfChargeDrawsAWarning(t *testing.T) {
	l, vanadium := newEventLab(t), steadyRun(1)
	l.nexus("run.nxs", steadyRun(1))
	for unit, warnings := range map[string][]string{"picoCoulombs": nil, "uAh": {"charge is in picoCoulombs, but in uAh"}} {
		vanadium.Charge, vanadium.Logs = nil, []testevents.Log{{Name: "proton_charge", Unit: unit, Times: vanadium.Pulses, Values: ones(10)}}
		l.nexus("vanadium.nxs", vanadium)
		l.events(anyFlight, "use: curve", "use: normalize, monitor: charge", "use: divide, reference: vanadium.nxs").warns(warnings...)
	}
}

func TestReducingAPictureDrawsAWarning(t *testing.T) {
	l := newLab(t)
	l.shots(3)
	l.run(loadShots, "use: preview, factor: 2", binRadially, writeResult).warns("the mean of 2 × 2, but integrate")
	l.run(loadShots, "use: equalize", binRadially, writeResult).warns("a grey, but integrate")
}
