// Package testscan writes synthetic scans laid out as a Dectris Eiger writes them, whole or damaged, for samples and tests.
package testscan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

// Scan describes a scan. Only Height, Width, Frames and Pixels are required.
type Scan struct {
	Height, Width, Frames int
	// Pixels fills one frame, which starts as zeros, row by row. It is called for each frame in order.
	// Values beyond an integer type's range are stored as its limit, so that +Inf marks a gap as an Eiger does.
	Pixels func(frame int, pixels []float64)

	Type          dtype.Type // uint32 by default
	FramesPerFile int        // all in one data file by default
	Compression   Compression

	Mask        []uint32 // pixel_mask
	Saturation  uint32   // saturation_value
	CountCutoff uint32   // countrate_correction_count_cutoff, where older firmware states the same
	Geometry    *Geometry
	Extra       map[string]any // further datasets of the master by path, with values as h5write takes them

	Virtual   bool  // join the data files in a virtual dataset, in place of external links
	Declared  int   // the frames that nimages × ntrigger promise; Frames by default
	Triggers  int   // ntrigger; 1 by default
	Unwritten []int // frames whose chunk is missing
	// Damage, if set, gives the bytes to store in place of each frame's compressed chunk.
	Damage func(frame int, chunk []byte) []byte
}

// Geometry is what the detector's header says of the experiment.
type Geometry struct {
	Description         string  // such as "Dectris EIGER2 Si 4M"
	Distance, PixelSize float64 // m
	Wavelength          float64 // Å
	BeamX, BeamY        float64 // pixels
	CountTime           float64 // s
}

// Write makes NAME_master.h5 and its data files in folder, which it creates if need be, and returns the master's path.
func Write(folder, name string, s Scan) (string, error) {
	s.Type = cmp.Or(s.Type, dtype.Uint32)
	s.FramesPerFile = cmp.Or(s.FramesPerFile, s.Frames)
	s.Declared = cmp.Or(s.Declared, s.Frames)
	s.Triggers = cmp.Or(s.Triggers, 1)
	if s.Declared%s.Triggers != 0 {
		return "", fmt.Errorf("%d frames cannot be shared equally among %d triggers", s.Declared, s.Triggers)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	var parts []part
	for first := 0; first < s.Frames; first += s.FramesPerFile {
		p := part{DataFile(name, len(parts)+1), first, min(s.FramesPerFile, s.Frames-first)}
		if err := create(filepath.Join(folder, p.file), func(f *h5write.File) error { return s.addFrames(f, p) }); err != nil {
			return "", err
		}
		parts = append(parts, p)
	}
	master := filepath.Join(folder, name+"_master.h5")
	return master, create(master, func(f *h5write.File) error {
		s.addHeader(f)
		s.addLinks(f, parts)
		return nil
	})
}

// DataFile is the name of a scan's data file. They are numbered from 1.
func DataFile(name string, number int) string { return name + "_" + linkName(number) + ".h5" }

func linkName(number int) string { return fmt.Sprintf("data_%06d", number) }

// A part is the frames of one data file.
type part struct {
	file          string
	first, frames int
}

// create writes a file with the two groups that masters and data files share.
func create(path string, fill func(*h5write.File) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	f := h5write.New(file)
	nxGroup(f.Group, "entry", "NXentry")
	nxGroup(f.Group, "entry/data", "NXdata")
	return errors.Join(cmp.Or(fill(f), f.Close()), file.Close())
}

func nxGroup(parent *h5write.Group, path string, class h5write.FixedString) *h5write.Group {
	group := parent.Subgroup(path)
	group.Attr("NX_class", class)
	return group
}
