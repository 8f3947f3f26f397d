package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
)

// Fingerprint digests one entry of a file, and what the options name outside it. Other entries do not affect it,
// and neither do linked files, which have stamps of their own and may go to tape.
func Fingerprint(input flow.Input, o Options) (string, error) {
	file, err := hdf5.Open(input.Paths[0])
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	root := rootOf(file)
	f := fingerprint{Hasher: xxh3.New(), source: file.Root().Source(), entry: root.at(input.Entry).path + "/", seen: map[hdf5.ID]bool{}}
	paths := []string{f.entry, o.Dataset, o.Wavelength}
	for _, c := range o.Carry {
		paths = append(paths, c.Path, c.Time, c.FrameTimes)
	}
	for _, name := range paths {
		if name != "" {
			f.add(resolve(root, input.Entry, name))
		}
	}
	return fmt.Sprintf("%x", f.Sum128().Bytes()), f.err
}

type fingerprint struct {
	*xxh3.Hasher
	source *hdf5.Source
	entry  string
	seen   map[hdf5.ID]bool
	err    error
}

// A dataset of up to wholeBytes is digested whole, and a larger one by the sizes of its chunks and its two ends.
const (
	wholeBytes  = 1 << 20
	sampleBytes = 64 << 10
)

func (f *fingerprint) add(n node) {
	if e, damaged := errors.AsType[*hdf5.DamageError](n.err); damaged && e.File == f.source.Path() {
		f.err = n.err
	}
	if n.object == nil || n.object.Source() != f.source || f.seen[n.object.ID()] {
		return
	}
	f.seen[n.object.ID()] = true
	attributes, _ := n.object.Attributes() // they are hints, as in finding the frames
	for _, a := range attributes {
		texts, _ := a.Strings()
		numbers, _ := a.Float64s()
		fmt.Fprintln(f, a.Name, texts, numbers)
	}
	if n.group() != nil {
		f.addMembers(n)
	} else if d := n.dataset(); d != nil {
		f.err = cmp.Or(f.err, f.addValues(d))
	}
}

func (f *fingerprint) addMembers(n node) {
	links, err := n.group().Links()
	f.err = cmp.Or(f.err, err)
	for _, link := range links {
		fmt.Fprintln(f, link.Name, link.File, link.Target)
		leavesEntry := link.Kind == hdf5.SoftLink && path.IsAbs(link.Target) && !strings.HasPrefix(link.Target, f.entry)
		if link.Kind == hdf5.HardLink || leavesEntry {
			f.add(n.child(link.Name))
		}
	}
}

func (f *fingerprint) addValues(d *hdf5.Dataset) error {
	fmt.Fprintln(f, d.Datatype(), d.Shape())
	size := int64(product([]int{d.Len(), d.Datatype().Size}))
	offset, offsetErr := d.Offset()
	switch {
	case d.Layout() == hdf5.Virtual:
		mappings := d.Mappings()
		for i := range mappings {
			if fmt.Fprintln(f, mappings[i].File, mappings[i].Dataset, mappings[i].Target.Len()); mappings[i].File == "." {
				if source, err := mappings[i].Open(); err == nil {
					f.add(node{path: source.Path(), object: source})
				}
			}
		}
	case d.Datatype().Class == hdf5.String && size <= wholeBytes:
		fmt.Fprintln(f, node{object: d}.texts())
	case d.Layout() == hdf5.Chunked:
		return f.addChunks(d, size <= wholeBytes)
	case d.Layout() == hdf5.Compact:
		numbers, _ := d.Float64s() // no stage reads anything else
		fmt.Fprintln(f, numbers)
	case offsetErr == nil:
		return f.addEnds(d, offset, size)
	}
	return nil
}

func (f *fingerprint) addChunks(d *hdf5.Dataset, all bool) error {
	chunks, err := d.Chunks()
	for i := 0; i < len(chunks) && err == nil; i++ {
		if fmt.Fprintln(f, chunks[i].Index, chunks[i].Size); all || i == 0 || i == len(chunks)-1 {
			err = f.addEnds(d, chunks[i].Offset, int64(chunks[i].Size))
		}
	}
	return err
}

func (f *fingerprint) addEnds(d *hdf5.Dataset, offset, size int64) error {
	if size <= wholeBytes {
		return copyStored(f, d, offset, size)
	}
	return cmp.Or(copyStored(f, d, offset, sampleBytes), copyStored(f, d, offset+size-sampleBytes, sampleBytes))
}

// digestStored writes all that decides a dataset's values, without decoding them where it can.
func digestStored(digest io.Writer, d *hdf5.Dataset) error {
	fmt.Fprintf(digest, "%v %v %v %v %x", d.Datatype(), d.Shape(), d.ChunkShape(), d.Filters(), d.FillValue())
	if offset, err := d.Offset(); err == nil {
		return copyStored(digest, d, offset, int64(d.Len()*d.Datatype().Size))
	}
	if d.Layout() != hdf5.Chunked {
		raw, err := readWhole(d)
		_, _ = digest.Write(raw) // a hash takes anything
		return err
	}
	chunks, err := d.Chunks()
	for i := 0; i < len(chunks) && err == nil; i++ {
		fmt.Fprint(digest, chunks[i].Index, chunks[i].Size, chunks[i].FilterMask)
		err = copyStored(digest, d, chunks[i].Offset, int64(chunks[i].Size))
	}
	return err
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func copyStored(w io.Writer, d *hdf5.Dataset, offset, size int64) error {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	_, err := io.CopyBuffer(w, io.NewSectionReader(d.Source(), offset, size), buffer[:])
	return err
}
