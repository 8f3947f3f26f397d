package stages_test

import "testing"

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

func TestColumnsThatAreNotWrittenAreNamed(t *testing.T) {
	l := newEventLab(t)
	l.file("run.csv", []byte("x,y,good\n1,2,TRUE\n3,4,FALSE\n"))
	l.events().warns("without good (it holds text")
	l.run(loadEvents+", columns: [x, y]", writeResult).warns()
	l.events("use: histogram, axes: [{column: x, range: [0, 4], bins: 2}]").warns()
}
