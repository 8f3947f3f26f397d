package binning

import (
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"jobrunner/internal/geometry"
	"jobrunner/internal/testenv"
)

func runPython(t *testing.T, input string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Python(t), arguments...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestRandomGeometriesAgreeWithPyFAI(t *testing.T) {
	const cases = 30 // each splitting with each kind of axis twice, and the units in turn
	folder := t.TempDir()
	runPython(t, "", "testdata/peer.py", folder, strconv.Itoa(cases))
	for seed := range cases {
		var c struct {
			Options Options
			Image   []float32
			Want    sums
		}
		base := filepath.Join(folder, strconv.Itoa(seed))
		testenv.ReadJSON(t, base+".json", &c)
		t.Run(fmt.Sprintf("%d_%s_%s_%dx%d", seed, c.Options.Split, c.Options.Unit, c.Options.Bins, c.Options.AzimuthBins), func(t *testing.T) {
			m := build(t, testenv.Must(geometry.ReadPONI(base+".poni"))(t), c.Options)
			compare(t, integrate(m, c.Image), c.Want, c.Options)
		})
	}
}

// integration is one of the corpus's reference results.
type integration struct {
	Expected, Function, Image, Dataset, Poni string
	Frame                                    int
	Mask                                     struct{ File, Invalid string }
	Args                                     struct {
		Npt               int
		NptRad            int `json:"npt_rad"`
		NptAzim           int `json:"npt_azim"`
		Method            []Split
		Unit              geometry.Unit
		CorrectSolidAngle bool
		Polarization      *float64    `json:"polarization_factor"`
		Range             *[2]float64 `json:"radial_range"`
		Dark, Flat        string
	}
	Result struct {
		AzimuthalEdges *[2]float64 `json:"azimuthal_edges"`
	}
}

func TestCorpusCurvesAndCakes(t *testing.T) {
	var corpus struct {
		Cases []struct {
			Name         string
			Pixels       []struct{ Shape [2]int }
			Integrations []integration
		}
	}
	testenv.ReadJSON(t, testenv.Corpus(t, "frames", "cases.json"), &corpus)
	for _, c := range corpus.Cases {
		jobs := slices.DeleteFunc(c.Integrations, func(job integration) bool { return !strings.HasPrefix(job.Function, "integrate") })
		if len(jobs) == 0 {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			folder := testenv.Corpus(t, "frames", c.Name)
			images := decodeImages(t, folder, jobs)
			for _, job := range jobs {
				t.Run(filepath.Base(job.Expected), func(t *testing.T) { checkIntegration(t, folder, c.Pixels[0].Shape, job, images) })
			}
		})
	}
}

type imageName struct {
	file, dataset string
	frame         int
}

// decodeImages reads with fabio and h5py every image that the jobs name.
func decodeImages(t *testing.T, folder string, jobs []integration) map[imageName][]float32 {
	t.Helper()
	scratch, targets, requests := t.TempDir(), map[imageName]string{}, ""
	for _, job := range jobs {
		for _, name := range []imageName{{job.Image, job.Dataset, job.Frame}, {file: job.Mask.File}, {file: job.Args.Flat}} {
			if name.file != "" && targets[name] == "" {
				targets[name] = filepath.Join(scratch, strconv.Itoa(len(targets)))
				requests += fmt.Sprintf("%s\t%s\t%d\t%s\n", filepath.Join(folder, name.file), name.dataset, name.frame, targets[name])
			}
		}
	}
	runPython(t, requests, "testdata/pixels.py")
	images := map[imageName][]float32{}
	for name, target := range targets {
		content := testenv.Must(os.ReadFile(target))(t)
		images[name] = make([]float32, len(content)/4)
		testenv.Must(binary.Decode(content, binary.LittleEndian, images[name]))(t)
	}
	return images
}

func checkIntegration(t *testing.T, folder string, shape [2]int, job integration, images map[imageName][]float32) {
	g := testenv.Must(geometry.ReadPONI(filepath.Join(folder, job.Poni)))(t)
	image, fileMask := images[imageName{job.Image, job.Dataset, job.Frame}], images[imageName{file: job.Mask.File}]
	o := Options{
		Height: shape[0], Width: shape[1], Mask: make([]uint8, len(image)), Flat: images[imageName{file: job.Args.Flat}],
		Unit: job.Args.Unit, Bins: cmp.Or(job.Args.Npt, job.Args.NptRad), Range: job.Args.Range, Split: job.Args.Method[0],
		SolidAngle: job.Args.CorrectSolidAngle, Polarization: job.Args.Polarization, AzimuthBins: job.Args.NptAzim,
	}
	if o.Split == "no" {
		o.Split = SplitNone
	}
	if edges := job.Result.AzimuthalEdges; edges != nil {
		o.AzimuthRange = &[2]float64{edges[0], min(edges[1]/stretch, 180)}
	}
	for i, value := range image {
		if fileMask != nil && fileMask[i] != 0 || job.Mask.Invalid == "negative" && value < 0 ||
			job.Mask.Invalid == "dtype_max" && value >= math.MaxUint32 {
			o.Mask[i] = 1
		}
	}
	want := readExpected(t, filepath.Join(folder, job.Expected), o.Bins)
	if job.Args.Dark != "" {
		want.Signal = nil // subtracting it is the kernels' work
	}
	compare(t, integrate(build(t, g, o), image), want, o)
}

func readExpected(t *testing.T, path string, radialBins int) sums {
	t.Helper()
	rows := testenv.Must(csv.NewReader(strings.NewReader(string(testenv.Must(os.ReadFile(path))(t)))).ReadAll())(t)
	columns := map[string][]float64{}
	for _, row := range rows[1:] {
		for i, name := range rows[0] {
			columns[name] = append(columns[name], testenv.Must(strconv.ParseFloat(row[i], 64))(t))
		}
	}
	want := sums{
		Radial: columns["radial"][:radialBins], Azimuth: slices.Compact(columns["azimuthal"]),
		Signal: columns["sum_signal"], Norm: columns["sum_normalization"], Count: columns["count"],
	}
	for i, sigma := range columns["sigma"] {
		want.Variance = append(want.Variance, sigma*want.Norm[i]*sigma*want.Norm[i])
	}
	return want
}
