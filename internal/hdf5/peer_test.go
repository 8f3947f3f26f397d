package hdf5

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"jobrunner/internal/dtype"
	"jobrunner/internal/testenv"
)

const everyFill = FillUnwritten | FillUnmapped | FillMissing

// content and description are what testdata/describe.py writes.
type content struct {
	Shape        []int
	Type, Digest string
}

type description struct {
	Attributes            map[string]content
	Content               content
	Links, Layout, Chunks string
	Boxes                 []digestedBox
}

type digestedBox struct {
	Box
	Digest string
}

func python(t *testing.T, args ...string) {
	t.Helper()
	args[0] = filepath.Join("testdata", args[0])
	if output, err := exec.Command(testenv.Python(t), append([]string{"-B"}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestStoredFilesMatchH5py(t *testing.T) {
	compareFiles(t, "testdata/small", "testdata/small/expected.json")
}

func TestRandomFilesMatchH5py(t *testing.T) {
	folder, count := t.TempDir(), "8"
	if os.Getenv("JOBRUNNER_TEST_ALL") != "" {
		count = "300"
	}
	python(t, "generate.py", folder, count)
	compareFiles(t, folder, filepath.Join(folder, "expected.json"))
}

func compareFiles(t *testing.T, folder, expected string) {
	var files map[string]map[string]description
	loadJSON(t, expected, &files)
	for name, objects := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			f := open(t, folder, name)
			for path, want := range objects {
				o, err := f.Get(path)
				check(t, err)
				if got := describe(t, o, want.Boxes); !reflect.DeepEqual(got, want) {
					t.Errorf("%s:\n got %+v\nwant %+v", path, got, want)
				}
			}
		})
	}
}

func describe(t *testing.T, o Object, boxes []digestedBox) description {
	got := description{Attributes: map[string]content{}}
	attributes, err := o.Attributes()
	check(t, err)
	for _, a := range attributes {
		got.Attributes[a.Name] = describeContent(t, &a.array)
	}
	switch o := o.(type) {
	case *Group:
		links, err := o.Links()
		check(t, err)
		var lines []string
		for _, link := range links {
			lines = append(lines, fmt.Sprintf("%s|%s|%s", link.Name, link.File, link.Target))
		}
		got.Links = digest([]byte(strings.Join(lines, "\n")))
	case *Dataset:
		d := o.Filling(everyFill)
		got.Content, got.Layout, got.Chunks = describeContent(t, &d.array), d.Layout().String(), describeChunks(t, d)
		for _, box := range boxes {
			values := slices.Repeat([]byte{0xa5}, box.Len()*d.Type().Size())
			check(t, d.Read(box.Start, box.Count, values))
			got.Boxes = append(got.Boxes, digestedBox{box.Box, digest(values)})
		}
	}
	return got
}

func describeContent(t *testing.T, a *array) content {
	if a.Datatype().Class == String {
		texts, err := a.Strings()
		check(t, err)
		return content{a.Shape(), "string", digest([]byte(strings.Join(texts, "\n")))}
	}
	if _, err := a.Float64s(); is[*UnsupportedError](err) {
		return content{a.Shape(), a.Datatype().Class.String(), ""}
	}
	values, err := a.load()
	check(t, err)
	return content{a.Shape(), a.Type().String(), digest(values)}
}

func describeChunks(t *testing.T, d *Dataset) string {
	if d.Layout() != Chunked {
		return ""
	}
	chunks, err := d.Chunks()
	check(t, err)
	var places []int64
	for _, chunk := range slices.SortedFunc(slices.Values(chunks), func(a, b Chunk) int { return cmp.Compare(a.Offset, b.Offset) }) {
		places = append(places, chunk.Offset, int64(chunk.Size))
	}
	return digest(dtype.Bytes(places))
}
