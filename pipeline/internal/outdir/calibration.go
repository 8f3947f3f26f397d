package outdir

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/disk"
)

// CalibrationName is the name under which a file is kept: the SHA-256 of its content, then its extension.
func CalibrationName(path string) (string, error) { return copyCalibration(io.Discard, path) }

func copyCalibration(to io.Writer, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, to), file)
	return fmt.Sprintf("%x%s", hash.Sum(nil), strings.ToLower(filepath.Ext(path))), cmp.Or(err, file.Close())
}

// Calibration is the path of a kept file.
func (f *Folder) Calibration(name string) string {
	return filepath.Join(f.path, calibrationFolder, name)
}

// Keep stores the files that the folder lacks. names leads from each path to its CalibrationName.
func (f *Folder) Keep(names map[string]string) error {
	return overlap(slices.Collect(maps.Keys(names)), func(path string) error {
		kept := f.Calibration(names[path])
		if exists(kept) {
			return nil
		}
		if err := f.mkdir(filepath.Dir(kept)); err != nil {
			return err
		}
		defer f.note(filepath.Dir(kept))
		return disk.Replace(f.fs, kept, f.scratch(), func(w io.Writer) error {
			name, err := copyCalibration(w, path)
			if err == nil && name != names[path] {
				err = fmt.Errorf("%s has changed since the pipeline was loaded; run again", path)
			}
			return err
		})
	})
}
