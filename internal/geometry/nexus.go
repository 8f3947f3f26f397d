package geometry

import "fmt"

// ReadDetector reads a detector from a NeXus file saved by pyFAI.
func ReadDetector(path string) (Detector, error) {
	return Detector{}, fmt.Errorf("%s: NeXus detector files are not supported", path)
}
