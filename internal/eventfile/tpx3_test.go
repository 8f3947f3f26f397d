package eventfile

import (
	"testing"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testevents"
)

// The hit clock wraps every 27 s and the trigger clock every 107 s. Each trigger is stored after its hit.
func TestTimepixClocksWrap(t *testing.T) {
	const hits, apart = 30000, 6_400_000 // 10 ms, in units of 1.5625 ns
	for _, globalTimes := range []bool{true, false} {
		var content []byte
		want := map[string][]float64{}
		for i := range int64(hits) {
			trigger, flight := 50*640_000_000+i*apart, i%1000
			if globalTimes && i%100 == 1 {
				content = testevents.AppendChunks(content, 0, testevents.GlobalTime(trigger/16)...)
			}
			content = testevents.AppendChunks(content, uint8(i%4), testevents.Hit(int(i%256), int(i/256), int(i%1024), trigger+flight))
			content = testevents.AppendChunks(content, 1, testevents.Trigger(trigger/2+7))
			if i > 0 {
				content = testevents.AppendChunks(content, 0, testevents.Trigger(trigger/2))
			}
			for name, value := range map[string]float64{
				"chip": float64(i % 4), "col": float64(i % 256), "row": float64(i / 256), "tot": float64(i % 1024),
				"time_s": float64(trigger+flight) / 640e6, "tof_us": float64(flight) / 640,
			} {
				want[name] = append(want[name], value)
			}
		}
		want["tof_us"][0] = nan
		f := open(t, save(t, content), event.Options{})
		for name, column := range want {
			equal(t, name, values(t, f, name), column, 0)
		}
	}
}

func TestTimepixTriggerCanBeChosen(t *testing.T) {
	edge := func(kind testevents.Packet, time int64) testevents.Packet {
		return testevents.Trigger(time)&^(0xff<<56) | kind<<56
	}
	// A trigger's time is in units of 3.125 ns, and a hit's in half those.
	path := save(t, testevents.AppendChunks(nil, 0, edge(0x6a, 320), edge(0x6e, 640), edge(0x6b, 960), testevents.Hit(0, 0, 1, 6400)))
	for trigger, flight := range map[string]float64{"tdc1_falling": 9, "tdc2_rising": 8, "tdc2_falling": 7} {
		equal(t, trigger, values(t, open(t, path, event.Options{Trigger: trigger}), "tof_us"), []float64{flight}, 0)
	}
	var warnings string
	equal(t, "by default", values(t, open(t, path, heeding(&warnings)), "tof_us"), []float64{nan}, 0)
	warned(t, warnings, "`trigger`", "tdc1_falling, tdc2_rising, tdc2_falling")
	_, err := Open(path, event.Options{Trigger: "tdc1_rising"})
	says(t, err, "no trigger tdc1_rising", "tdc2_rising")
}
