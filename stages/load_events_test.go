package stages_test

import (
	"fmt"
	"testing"

	"jobrunner/internal/testenv"
)

func TestAHeadingGivesTheUnitOfFlightTimes(t *testing.T) {
	l := newEventLab(t)
	l.file("run.csv", []byte("event_id,tof (ms)\n1,10.1\n2,10.1\n"))
	l.file("pixels.csv", []byte("id,DIFC (us/A),T0,offset\n1,5000,100,0\n2,5000,,0\n"))
	o := l.events(`use: convert, to: [dspacing], tof_column: "tof (ms)", calibration: pixels.csv`)
	o.warns("calibration's columns offset;")
	o.holds("dspacing", 2)
	o.holds("tof (ms)", 10.1)
	o.accounts(1, map[string]int64{"its pixel is not in the instrument": 1})
}

func TestTheEndOfANameGivesTheUnitOfFlightTimes(t *testing.T) {
	l := newEventLab(t)
	l.file("pixels.csv", []byte("id,DIFC\n1,5000\n"))
	for name, tenMilliseconds := range map[string]string{
		"tof_ms": "10", "TOF_NS": "1e7", "tof/s": "0.01", "tof msec": "10", "tof_ms (raw)": "10", "tof_ms (us)": "1e4",
		"tof": "1e4", "tof_min": "1e4", "tof_d": "1e4", "items": "1e4", "s": "1e4",
	} {
		t.Log(name)
		l.file("run.csv", []byte("event_id,"+name+"\n1,"+tenMilliseconds+"\n"))
		l.events(`use: convert, to: [dspacing], calibration: pixels.csv, tof_column: "`+name+`"`).holds("dspacing", 2)
	}
}

func TestPixelIdsThatLieFarApartTakeLittleMemory(t *testing.T) {
	const first = 11101001
	l := newEventLab(t)
	pixels, events := "id,DIFC,DIFA,TZERO,group,use\n", "event_id,tof_us\n"
	for i, offset := range []int{60_000_000, 0, 255, 256, 3_000_077} {
		difc, d := 1000*(i+1), i+2
		pixels += fmt.Sprintf("%d,%d,2,-5,%d,1\n", first+offset, difc, i)
		events += fmt.Sprintf("%d,%d\n", first+offset, difc*d+2*d*d-5)
	}
	for _, offset := range []int{-256, -1, 1, 512, 3_000_076, 60_000_001, 70_000_000, 40_000_000} {
		events += fmt.Sprintf("%d,9000\n", first+offset)
	}
	l.file("pixels.csv", fmt.Appendf(nil, "%s%d,1000,2,-5,0,0\n", pixels, first+40_000_000))
	l.file("run.csv", []byte(events))
	const convert = "use: convert, to: [dspacing], calibration: pixels.csv"
	end := testenv.Frugal(t, 100<<20)
	o := l.events(convert)
	end()
	o.holds("dspacing", 2, 3, 4, 5, 6)
	o.holds("group", 0, 1, 2, 3, 4)
	o.accounts(5, map[string]int64{"its pixel is not in the instrument": 7, "in a pixel that the calibration does not use": 1})
	l.sameEverywhere(loadEvents, convert, writeResult)
}

func TestColumnsThatAreNotWrittenAreNamed(t *testing.T) {
	l := newEventLab(t)
	l.file("run.csv", []byte("x,y,good\n1,2,TRUE\n3,4,FALSE\n"))
	l.events().warns("without good (it holds text")
	l.run(loadEvents+", columns: [x, y]", writeResult).warns()
	l.events("use: histogram, axes: [{column: x, range: [0, 4], bins: 2}]").warns()
}
