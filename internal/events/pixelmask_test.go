package events

import (
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/expr"
)

var maskTexts = []string{
	"3\n17-20\n",
	"\ufeffMasked on Tuesday\r\n\r\nid\r\n\"3\"\r\n17;18; 19\t20 # hot\r\n",
	"20 - 17, 3\r",
	"<?xml version=\"1.0\"?>\n<detector-masking>\n<group><detids>3,\n17-20</detids></group>\n</detector-masking>",
	`<?xml version="1.0" encoding="ISO-8859-1"?><detector-masking default="use"><group><detids val="17-20"/></group>` +
		`<!-- <detids>5</detids> --><group name="hot"><detids >3</detids></group></detector-masking>`,
}

func TestMasksAsUsersSaveThem(t *testing.T) {
	for _, text := range maskTexts {
		if ranges, err := parseIDs(text); err != nil || !slices.Equal(expr.Union(ranges), expr.Intervals{3, 4, 17, 21}) {
			t.Errorf("%q gives %v, %v", text, ranges, err)
		}
	}
	for text, want := range map[string]string{
		"3\n1O\n": `"1O"`, "3, 4.5": `"4.5"`, "no ids here": `"no"`, "-1\n5": `"-1"`,
		"<detector-masking><group><component>bank1</component></group></detector-masking>": "detector ids alone",
		`<detector-masking><group><ids val="1-2"/></group></detector-masking>`:             "detector ids alone",
		`<detector-masking default="mask"><group/></detector-masking>`:                     `default="mask"`,
		"<detector-masking><group><detids>1</detids><detids>2":                             "unexpected EOF",
	} {
		if _, err := parseIDs(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want one with %s", text, err, want)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range maskTexts {
		f.Add(text, 17.0)
		f.Add(text+"\n90000000", 21.0)
	}
	f.Fuzz(func(t *testing.T, text string, id float64) {
		ranges, err := parseIDs(text)
		if err != nil || len(ranges) == 0 || id != float64(int32(id)) {
			return
		}
		s := Bare()
		s.MaskPixels(expr.Constant(id), ranges)
		masked := slices.ContainsFunc(ranges, func(r [2]float64) bool { return r[0] <= id && id < r[1] })
		if kept := s.cuts[0].test().Eval(nil) == 1; kept == masked {
			t.Errorf("with the mask %v, pixel %v is kept: %v", ranges, id, kept)
		}
	})
}
