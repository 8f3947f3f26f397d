package report

import (
	"context"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"jobrunner/internal/record"
	"jobrunner/internal/testenv"
)

// browser is a tab of headless Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

// helpers note the page's errors and anything that it tries to fetch, and wait for it to be drawn.
const helpers = `window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("securitypolicyviolation", (e) => faults.push(e.blockedURI));
window.all = (selector) => [...document.querySelectorAll(selector)];
window.drawn = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
addEventListener("load", () => drawn().then(() => (window.painted = performance.now())));`

func TestInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(time.Minute))
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	defer stop()
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	defer quit()
	ctx, leave := chromedp.NewContext(ctx)
	defer leave()
	testenv.Must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: helpers}))(t)
	for name, test := range map[string]func(browser){
		"values and zoom": valuesAndZoom, "list": sortAndFilter, "text stays text": textStaysText, "phone": phone, "ten thousand jobs": tenThousand,
		"drift": drift,
	} {
		t.Run(name, func(t *testing.T) {
			b := browser{t, ctx}
			test(b)
			b.expect(`faults.join()`, "")
		})
	}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, steps...))
}

// open gives the size of the page.
func (b browser) open(n *night, width int64) int {
	path, text := saved(b, n.end())
	b.do(chromedp.EmulateViewport(width, 1600), chromedp.Navigate("file://"+path))
	return len(text)
}

func evaluate[T any](b browser, expression string) T {
	b.Helper()
	return testenv.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T]("drawn().then(() => "+expression+")", chromedp.EvalAwaitPromise)))(b)
}

func (b browser) expect(expression, want string) {
	b.Helper()
	if got := evaluate[string](b, "String("+expression+")"); got != want {
		b.Errorf("%s\nis   %q\nwant %q", expression, got, want)
	}
}

// within is a point in one of the elements that a selector finds, in parts of its area from the top left.
func (b browser) within(selector string, index int, across, down float64) (x, y float64) {
	box := evaluate[map[string]float64](b, fmt.Sprintf(`all(%q)[%d].getBoundingClientRect().toJSON()`, selector, index))
	return math.Round(box["x"] + across*box["width"]), math.Round(box["y"] + down*box["height"])
}

func (b browser) at(chart int, across, down float64) (x, y float64) {
	return b.within(".u-over", chart, across, down)
}

func (b browser) click(selector string) { b.do(chromedp.MouseClickXY(b.within(selector, 0, 0.5, 0.5))) }

func (b browser) search(text string) {
	b.click("#search")
	b.do(chromedp.KeyEvent(text))
}

func (b browser) reads(chart int, across, down float64, want string) {
	b.Helper()
	x, y := b.at(chart, across, down)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
	b.expect(fmt.Sprintf(`all(".readout")[%d].textContent`, chart), want)
}

func (b browser) drag(chart int, from, to float64) {
	x0, y0 := b.at(chart, from, from)
	x1, y1 := b.at(chart, to, to)
	b.do(chromedp.DragAndDropXY(x0, y0, x1, y1))
}

func valuesAndZoom(b browser) {
	n := newNight(b, b.TempDir(), "")
	counts := scalars(3, func(i int) []float64 { return []float64{3e8 + float64(i), 3e8 + float64(i+1), 1e6 + float64(i)} }, "time_lo", "time_hi", "count")
	n.job("scan", record.Done, "", 10, n.keep(curves(10, 20)), n.keep(counts))
	n.work(0, "read", 0, 100)
	n.work(0, "compute", 100, 400)
	b.open(n, 1300)
	const mean, waterfall, histogram, timeline = 0, 1, 2, 3
	b.reads(mean, 0.175, 0.5, "q (nm⁻¹) 4 · intensity (1/cm) 22")
	b.reads(waterfall, 0.175, 0.25, "q (nm⁻¹) 4 · frame 7 · intensity (1/cm) 32")
	b.reads(histogram, 0.9, 0.5, "time 300000002.5 · count 1000002")
	b.drag(mean, 0.5, 0.75)
	b.reads(mean, 0.1, 0.5, "q (nm⁻¹) 11 · intensity (1/cm) 60.5")
	b.drag(waterfall, 0.5, 0.9)
	b.reads(waterfall, 0.05, 0.1, "q (nm⁻¹) 11 · frame 4 · intensity (1/cm) 55")
	x, y := b.at(waterfall, 0.5, 0.5)
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.reads(waterfall, 0.175, 0.25, "q (nm⁻¹) 4 · frame 7 · intensity (1/cm) 32")
	x, y = b.at(timeline, 0.1, 0.5)
	b.do(chromedp.MouseEvent("mouseMoved", x, y))
	b.expect(`all(".readout")[3].textContent.replace(/ · .* · /, " ")`, "cuda:0 #0 read 100%")

	// The ramp runs from violet to yellow, and the greatest value is at the top right.
	b.expect(`[[0.15, 0.8], [0.96, 0.05]].map(([x, y]) => { const c = all("canvas")[1];
		return c.getContext("2d").getImageData(x * c.width, y * c.height, 1, 1).data[1] > 200 })`, "false,true")
}

func drift(b browser) {
	n := newNight(b, b.TempDir(), "")
	for _, scan := range []int{10, 2, 9} {
		centre := scalars(1, func(int) []float64 { return []float64{0.1, 1000 + float64(scan)/8, 500 - float64(scan)} }, "sigma", "x", "y")
		n.job(fmt.Sprint("scan", scan), record.Done, "", 1, n.keep(centre))
	}
	b.open(n, 1300)
	b.expect(`all("#night option").map((e) => e.textContent)`, "curves: x,curves: y")
	b.reads(0, 0.1, 0.5, "scan2 · x 1000.25")
	b.reads(0, 0.9, 0.5, "scan10 · x 1001.25")
}

const listed = `all("#list tbody button").map((name) => name.textContent)`

func sortAndFilter(b browser) {
	n := newNight(b, b.TempDir(), "")
	n.job("scan10", record.Done, "new input", 5, n.keep(curves(5, 8)))
	n.job("scan9", record.UpToDate, "", 30)
	n.job("scan2", record.Failed, "it is damaged; restore it", 0)
	b.open(n, 1300)
	b.expect(`all("h1, #troubles dd, #detail h3").map((e) => e.textContent)`, "1 of 3 jobs did not finish,it is damaged,Restore it.,scan10")
	b.expect(listed, "scan2,scan10,scan9")
	b.click("[data-key=job] button")
	b.expect(listed, "scan2,scan9,scan10")
	b.click("[data-key=used] button")
	b.click("[data-key=used] button")
	b.expect(listed, "scan9,scan10,scan2")
	b.search("DAMAGED")
	b.expect(listed, "scan2")
	b.click("#list tbody button")
	b.expect(`all("#detail h3, #detail canvas").map((e) => e.textContent)`, "scan2")
}

func textStaysText(b browser) {
	const odd = `</script><!--<b id="odd">a&amp;b'`
	n := newNight(b, b.TempDir(), "")
	n.run.Command = []string{odd}
	n.job(odd, record.Failed, odd, 0, n.keep(scalars(2, func(i int) []float64 { return []float64{float64(i), 1} }, "frame", odd)))
	b.open(n, 1300)
	b.expect(`all("b").length`, "0")
	for _, selector := range []string{"#troubles button", "#troubles dd", "#list tbody button", "#detail h3", "#origin dd"} {
		b.expect(fmt.Sprintf(`all(%q)[0].textContent`, selector), odd)
	}
	b.expect(`all("#detail strong")[0].textContent`, odd+" by frame")
}

func phone(b browser) {
	n, long := newNight(b, b.TempDir(), ""), strings.Repeat("unbroken", 25)
	n.job(long, record.Done, long, 5, n.keep(curves(5, 8)))
	n.job(long+"2", record.Incomplete, long, 0)
	n.work(0, "download", 0, 100)
	b.open(n, 360)
	b.expect(`[all("canvas").length, document.documentElement.scrollWidth <= innerWidth]`, "3,true")
}

func tenThousand(b browser) {
	n := newNight(b, b.TempDir(), "")
	plots := n.keep(curves(500, 1000))
	stats := n.keep(scalars(500, func(i int) []float64 { return []float64{float64(i), float64(i % 7), 1} }, "frame", "sum", "max"))
	for i := range 10_000 {
		n.job(fmt.Sprintf("2026-12-24__lysozyme__scan%d", i), record.Done, "new input", 500, plots, stats)
	}
	testenv.Must(chromedp.Call(b.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"}))(b)
	if size := b.open(n, 1300); size >= 10e6 {
		b.Errorf("the page has %d bytes", size)
	}
	b.Logf("the list and the plots were painted %.0f ms after the navigation began", evaluate[float64](b, "drawn().then(() => painted)"))
	for _, metric := range testenv.Must(chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{}))(b).Metrics {
		if metric.Name == "ProcessTime" {
			b.Logf("the renderer took %.2f s of CPU", metric.Value)
		}
	}
	b.expect(`[all("#sketches")[0].textContent.match(/^\d+-0 /gm).length, all("#list tbody tr").length, all("#detail canvas").length >= 2]`, "10000,100,true")
	b.search("scan5000")
	b.click("#list tbody button")
	b.expect(`all("#detail strong")[0].textContent + /coarser/.test(all("#detail")[0].textContent)`, "Mean curvetrue")
}
