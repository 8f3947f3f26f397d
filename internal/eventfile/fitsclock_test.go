package eventfile

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/testenv"
	"jobrunner/internal/testevents"
)

// withCards writes events in a unit, and the good time from 86400 to 172800 s. The primary header and both tables get further cards.
func withCards(t *testing.T, unit string, cards [3]string) string {
	path := save(t, nil)
	check(t, testevents.WriteFITS(path, []testevents.Column{testevents.NewColumn("TIME", "s", []float64{1})}, []event.Interval{{Start: 86400, Stop: 172800}}))
	content, end := testenv.Must(os.ReadFile(path))(t), fmt.Appendf(nil, "%-80s", "END")
	content = bytes.Replace(content, []byte("'s       '"), fmt.Appendf(nil, "'%-8s'", unit), 1)
	rest := content
	for _, list := range cards {
		var added []byte
		for card := range strings.FieldsSeq(list) {
			key, value, _ := strings.Cut(card, "=")
			added = fmt.Appendf(added, "%-8s= %-70s", key, value)
		}
		rest = rest[max(0, bytes.Index(rest, end)):]
		rest = rest[copy(rest, append(added, end...)):]
	}
	return save(t, content)
}

// A true time is MJDREF + TIMEZERO + what is stored, in each table by its own header.
func TestGoodTimesAreOnTheClockOfTheEvents(t *testing.T) {
	for _, c := range []struct {
		unit        string
		cards       [3]string
		start, stop float64
		warning     []string
	}{
		{"s", [3]string{"", "TIMEZERO=10", "TIMEZERO=10"}, 86400, 172800, nil},
		{"s", [3]string{"TIMEZERO=10", "TIMEZERO=10", ""}, 86400, 172800, nil},
		{"s", [3]string{"", "TIMEZERO=10", "TIMEZERO=0"}, 86390, 172790, nil},
		{"s", [3]string{"", "TIMEZERO=86400", ""}, 0, 86400, []string{"TIMEZERO of 86400", "HDU 2"}},
		{"s", [3]string{"", "", "TIMEZERI=3 TIMEZERF=0.5"}, 86403.5, 172803.5, nil},
		{"s", [3]string{"", "MJDREFI=50001 MJDREFF=0.5", "MJDREF=50001"}, 43200, 129600, nil},
		{"s", [3]string{"", "MJDREFI=51910 MJDREFF=7.428703703703703E-4", "MJDREF=51910.00074287"}, 86400, 172800, nil},
		{"d", [3]string{"", "TIMEZERO=0.5 TIMEUNIT='d'", "TIMEZERO=0"}, 0.5, 1.5, nil},
		{"ms", [3]string{"", "TIMEZERO=400 TIMEUNIT='s'", "TIMEZERO=0"}, 86e6, 172.4e6, nil},
	} {
		var warnings string
		good := testenv.Must(open(t, withCards(t, c.unit, c.cards), heeding(&warnings)).GoodTimes())(t)[0]
		equal(t, fmt.Sprint(c.cards), []float64{good.Start, good.Stop}, []float64{c.start, c.stop}, 1e-15)
		warned(t, warnings, c.warning...)
	}
}
