package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"jobrunner/internal/eventfile"
	"jobrunner/internal/geometry"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile"
	"jobrunner/internal/imagefile/raster"
	"jobrunner/internal/pipefile"
	"jobrunner/internal/record"
	"jobrunner/internal/yamldoc"
	"jobrunner/stages"
)

// checkReplaceable refuses to write over raw data, or over an input of any run or of these.
// A slip of the shell's completion must not cost a scan.
func checkReplaceable(path string, runs []record.Run) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // writing will report it
	}
	var why string
	switch {
	case isRawData(path):
		why = "it holds raw data"
	case isPONI(path):
		why = "it is a PONI file"
	case isPipeline(path):
		why = "it is a pipeline"
	case slices.ContainsFunc(inputsOf(runs), func(input string) bool {
		other, err := os.Stat(input)
		return err == nil && os.SameFile(info, other)
	}):
		why = "the run reads it"
	default:
		return nil
	}
	return fmt.Errorf("cannot write %s: %s; name another file", path, why)
}

func isRawData(path string) bool {
	var file io.Closer
	file, err := raster.Open(path, func(head []byte) bool { return imagefile.Detect(head) || eventfile.Detect(head) })
	if err != nil {
		file, err = hdf5.Open(path)
	}
	if err == nil {
		_ = file.Close() // it was only read
	}
	return err == nil
}

func isPONI(path string) bool {
	_, err := geometry.ReadPONI(path)
	return err == nil
}

func isPipeline(path string) bool {
	text, _ := yamldoc.ReadFile(path) // what cannot be read does not parse
	document, _ := yamldoc.Parse(text, path, "")
	return document != nil && document.Get("stages") != nil
}

// inputsOf lists the runs' calibration files, and the sample sheets and inputs that their pipelines name now.
func inputsOf(runs []record.Run) (paths []string) {
	pipelines := map[string]bool{}
	for _, run := range runs {
		paths, pipelines[run.Pipeline] = slices.AppendSeq(paths, maps.Keys(run.Calibration)), true
	}
	for path := range pipelines {
		if p, err := pipefile.Load(path, stages.Registry(), pipefile.Overrides{}); err == nil {
			paths = append(paths, p.Files()...)
			for _, job := range p.Jobs {
				paths = append(paths, job.Input.Paths...)
			}
		}
	}
	return paths
}
