package testscan

import (
	"maps"
	"slices"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5/h5write"
)

func (s Scan) addHeader(f *h5write.File) {
	f.Dataset("entry/definition", h5write.FixedString("NXmx"))
	instrument := nxGroup(f.Group, "entry/instrument", "NXinstrument")
	detector := nxGroup(instrument, "detector", "NXdetector")
	specific := nxGroup(detector, "detectorSpecific", "NXcollection")
	detector.Dataset("bit_depth_image", int32(8*s.Type.Size()))
	specific.Dataset("nimages", uint32(s.Declared/s.Triggers))
	specific.Dataset("ntrigger", uint32(s.Triggers))
	specific.Dataset("x_pixels_in_detector", uint32(s.Width))
	specific.Dataset("y_pixels_in_detector", uint32(s.Height))
	if s.Mask != nil {
		s.addMask(specific)
	}
	if s.Saturation != 0 {
		detector.Dataset("saturation_value", s.Saturation)
	}
	if s.CountCutoff != 0 {
		specific.Dataset("countrate_correction_count_cutoff", s.CountCutoff)
	}
	if s.Geometry != nil {
		s.Geometry.add(nxGroup(instrument, "beam", "NXbeam"), detector)
	}
	for _, path := range slices.Sorted(maps.Keys(s.Extra)) {
		f.Dataset(path, s.Extra[path])
	}
}

// addMask compresses the mask, which would otherwise be as large as dozens of frames.
func (s Scan) addMask(specific *h5write.Group) {
	const elemSize = 4
	mask := specific.Chunked("pixel_mask", h5write.Chunking{
		Type: dtype.Uint32, RowShape: []int{s.Width}, Chunk: []int{s.Height, s.Width}, Filters: Gzip.filters(elemSize),
	})
	_ = mask.WriteChunk(Gzip.compress(dtype.Bytes(s.Mask), elemSize)) // Close repeats the error
}

func (g Geometry) add(beam, detector *h5write.Group) {
	quantity := func(group *h5write.Group, name string, value float64, units h5write.FixedString) {
		group.Dataset(name, value).Attr("units", units)
	}
	quantity(beam, "incident_wavelength", g.Wavelength, "angstrom")
	quantity(detector, "detector_distance", g.Distance, "m")
	quantity(detector, "x_pixel_size", g.PixelSize, "m")
	quantity(detector, "y_pixel_size", g.PixelSize, "m")
	quantity(detector, "beam_center_x", g.BeamX, "pixel")
	quantity(detector, "beam_center_y", g.BeamY, "pixel")
	quantity(detector, "count_time", g.CountTime, "s")
	detector.Dataset("description", h5write.FixedString(g.Description))
}

func (s Scan) addLinks(f *h5write.File, parts []part) {
	if !s.Virtual {
		for i, p := range parts {
			f.ExternalLink("entry/data/"+linkName(i+1), p.file, framesPath)
		}
		return
	}
	joined := h5write.Virtual{Type: s.Type, Shape: []int{s.Frames, s.Height, s.Width}}
	for _, p := range parts {
		joined.Sources = append(joined.Sources, h5write.Source{
			File: p.file, Dataset: framesPath, Start: []int{p.first, 0, 0}, Shape: []int{p.frames, s.Height, s.Width},
		})
	}
	f.Virtual(framesPath, joined)
	f.Subgroup("entry/data").Attr("signal", h5write.FixedString("data"))
}
