package scan

import (
	"fmt"
	"os"
	"slices"

	"jobrunner/internal/flow"
	"jobrunner/internal/hdf5"
)

// ended reports whether the job is an entry that has been given its end_time.
func (s *nexusScan) ended() bool {
	return s.input.Entry != "" && s.root.at(s.input.Entry).at("end_time").object != nil
}

// touchFiles lists the files that were met with the job, and reports one that is still being written.
func (s *nexusScan) touchFiles() (growing error) {
	ended := s.ended()
	for _, file := range s.file.Files() {
		if file.Path != fileOf(s.root) {
			s.job.Touch(file.Path)
		} else if ended {
			continue // later scans keep this file open
		}
		// The job stamps a linked file only now, so the file must not have changed since it was read.
		if growing == nil && changed(file) {
			growing = fmt.Errorf("%s is still being written", file.Path)
		}
		if growing == nil && file.Writing {
			growing = fmt.Errorf("%s is still open for writing (if its writer has died, h5clear -s clears the mark)", file.Path)
		}
	}
	if growing == nil && s.input.Entry != "" && !ended && s.root.at(s.input.Entry).at("start_time").object != nil && !s.options.AllowPartial &&
		s.hasEndTimes() {
		return fmt.Errorf("the scan %s is still running: unlike others in %s, it has no end_time", s.input.Entry, fileOf(s.root))
	}
	return growing
}

// changed reports whether a file is no longer as it was when opened.
func changed(file hdf5.FileInfo) bool {
	now, err := os.Stat(file.Path)
	return err == nil && (file.Missing || now.Size() != file.Size || !now.ModTime().Equal(file.ModTime))
}

// hasEndTimes reports whether any entry of the file has ended. The file's jobs share one search.
func (s *nexusScan) hasEndTimes() bool {
	file := s.root.object.Source().Info()
	found, _ := flow.Cached(s.job.Cache, fmt.Sprint("end times ", file.Path, file.Size, file.ModTime.UnixNano()), func() (bool, int64, error) {
		return slices.ContainsFunc(entriesOf(s.root), func(n node) bool { return n.at("end_time").object != nil }), 0, nil
	})
	return found
}
