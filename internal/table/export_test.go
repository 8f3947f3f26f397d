package table

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/dtype"
)

func TestCSV(t *testing.T) {
	const scan = "scan7,raw/scan7_master.h5,0,"
	for _, c := range []struct {
		record arrow.Record
		want   string
	}{
		{cakes(1, 2, 2, gpuNaN), "job,source,frame,azimuth,radial,intensity,azimuth_unit,radial_unit\n" +
			scan + "0,0.1,0,deg,2th_deg\n" + scan + "0,0.2,NaN,deg,2th_deg\n" + scan + "90,0.1,1,deg,2th_deg\n" + scan + "90,0.2,1.5,deg,2th_deg\n"},
		{frames(1, 2, 1, 7), "job,source,frame,y,x,signal,signal_unit\n" + scan + "0,0,0,counts\n" + scan + "1,0,7,counts\n"},
		{frames(0, 2, 1, 7), "job,source,frame,y,x,signal,signal_unit\n"},
		{newRecord(parsed("n", arrow.PrimitiveTypes.Int8, `[1, 2]`), parsed("v", arrow.ListOf(arrow.PrimitiveTypes.Int8), `[[], [-5]]`)), "n,index,v\n1,,\n2,0,-5\n"},
		{newRecord(parsed("=name", arrow.BinaryTypes.String, `["=1+1", " @x", "-2", "a;=b", "say \"hi\",\n", "a-b"]`)),
			"'=name\n'=1+1\n' @x\n'-2\n\"a;=b\"\n\"say \"\"hi\"\",\n\"\na-b\n"},
		{newRecord(scalars()...).NewSlice(1, 3), "text,flag,i8,u8,i16,u16,i32,u32,i64,u64,f32,f64,when\n,,,,,,,,,,,,\n" +
			`"",false,127,255,32767,65535,2147483647,4294967295,9223372036854775807,18446744073709551615,-Inf,1e+300,1970-01-01T00:00:00Z` + "\n"},
	} {
		if got := string(encode(t, "csv", c.record)[""]); got != c.want {
			t.Errorf("got\n%swant\n%s", got, c.want)
		}
	}
}

func TestXYE(t *testing.T) {
	floats := arrow.ListOf(arrow.PrimitiveTypes.Float32)
	for unit, header := range map[string]string{"2th_deg": "' 2th_deg", "q_A^-1": "# q_A^-1"} {
		got := encode(t, "xye", newRecord(
			parsed("job", arrow.BinaryTypes.String, `["quartz", "quartz", "quartz"]`),
			parsed("frame", arrow.PrimitiveTypes.Int64, `[4, 10, 10]`), radial(3, 4, unit),
			parsed("intensity", floats, `[[1.5, "NaN", 3, 0], [1, 2, "NaN", 4], ["NaN", "NaN", "NaN", "NaN"]]`),
			parsed("sigma", floats, `[[0.1, "NaN", 0, 0], ["NaN", "NaN", "NaN", "NaN"], ["NaN", "NaN", "NaN", "NaN"]]`)))
		want := map[string]string{
			"quartz_000004.xye":           header + " intensity sigma\n0.1 1.5 0.1\n0.4 0 0\n",
			"quartz_000010.xye":           header + " intensity\n0.1 1\n0.2 2\n0.4 4\n",
			"quartz_000010_row000002.xye": header + " intensity\n",
		}
		if !maps.EqualFunc(got, want, func(a []byte, b string) bool { return string(a) == b }) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func picture(t *testing.T, record arrow.Record) image.Image {
	t.Helper()
	return must(png.Decode(bytes.NewReader(encode(t, "png", record)["scan7_000000.png"])))
}

func isGrey(c color.Color) bool {
	r, g, b, _ := c.RGBA()
	return r == g && g == b
}

func TestPNGOfAFrame(t *testing.T) {
	const height, width = 30, 40
	draw := func(value func(int) float32) (image.Image, func(x, y int) uint8) {
		p := picture(t, withIdentity(1, column{ImageField("signal", dtype.Float32, "", height, width), Lists(Numbers(series(height*width, value)), 1)}))
		return p, func(x, y int) uint8 { return color.GrayModel.Convert(p.At(x, y)).(color.Gray).Y }
	}
	p, grey := draw(func(i int) float32 { return float32(i%width) + map[int]float32{50: 1e9, 51: gpuNaN}[i] })
	if p.Bounds() != image.Rect(0, 0, width, height) || isGrey(p.At(11, 1)) {
		t.Errorf("bounds %v, NaN drawn as %v", p.Bounds(), p.At(11, 1))
	}
	if got := []uint8{grey(0, 5), grey(10, 5), grey(39, 5), grey(10, 1)}; !slices.Equal(got, []uint8{0, 129, 255, 255}) {
		t.Errorf("a gradient with a hot pixel gives %v", got)
	}
	if _, grey = draw(func(i int) float32 { return map[int]float32{3: 1}[i] }); grey(3, 0) != 255 || grey(4, 0) != 0 {
		t.Error("a single photon is not seen")
	}
	if got := picture(t, cakes(1, 3, 5, 0)).Bounds(); got != image.Rect(0, 0, 5, 3) {
		t.Errorf("a cake has bounds %v", got)
	}
}

func TestPNGOfACurve(t *testing.T) {
	// Flat, with a peak a quarter of the way along and nothing measured around three quarters.
	values := series(101, func(i int) float32 { return 10 + map[int]float32{25: 1e4, 74: gpuNaN, 75: gpuNaN, 76: gpuNaN}[i] })
	p := picture(t, withIdentity(1, radial(1, 101, "q_nm^-1"), column{ListField("intensity", dtype.Float32, ""), Lists(Numbers(values), 1)}))
	var drawn image.Rectangle
	top := map[int]int{}
	for x := range p.Bounds().Dx() {
		for y := range p.Bounds().Dy() {
			if _, seen := top[x]; !seen && !isGrey(p.At(x, y)) {
				top[x], drawn = y, drawn.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if peak := top[drawn.Min.X+drawn.Dx()/4]; peak != drawn.Min.Y || drawn.Dy() < 400 {
		t.Errorf("the peak reaches %d, and the curve fills %v", peak, drawn)
	}
	if _, seen := top[drawn.Min.X+drawn.Dx()*3/4]; seen {
		t.Error("the curve is drawn through NaN")
	}
}
