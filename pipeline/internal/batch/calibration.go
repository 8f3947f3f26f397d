package batch

import (
	"fmt"

	"jobrunner/internal/provenance"
	"jobrunner/pipeline/internal/outdir"
)

// calibration is the calibration files by path, as they were when the recipes were made.
type calibration map[string]hashedFile

type hashedFile struct {
	name  string
	stamp provenance.Stamp
}

func (c calibration) name(path string) (string, error) {
	if file, ok := c[path]; ok {
		return file.name, nil
	}
	stamp := provenance.Stat(path)
	name, err := outdir.CalibrationName(path)
	if err == nil {
		c[path] = hashedFile{name, stamp}
	}
	return name, err
}

// verify fails if a stage may have read other content than its recipe names.
func (c calibration) verify(paths []string) error {
	for _, path := range paths {
		if provenance.Stat(path) == c[path].stamp {
			continue
		}
		if name, err := outdir.CalibrationName(path); err != nil || name != c[path].name {
			return fmt.Errorf("the calibration file %s changed during the run; run again", path)
		}
	}
	return nil
}

// names leads from each file that the jobs use to the name of its copy.
func (c calibration) names(verdicts []verdict) map[string]string {
	names := map[string]string{}
	for i := range verdicts {
		for _, p := range verdicts[i].products {
			for _, path := range p.calibration {
				names[path] = c[path].name
			}
		}
	}
	return names
}
