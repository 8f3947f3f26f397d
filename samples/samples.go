// Package samples holds small synthetic scans with known answers. The binary carries some of them, as a start.
package samples

import (
	"embed"
	"io/fs"
	"path"
)

//go:generate go run ./generate

//go:embed starter.yaml powder starter_events.yaml diffraction
var embedded embed.FS

// Starter gives a working pipeline, as pipeline.yaml, and its data, by their paths in a new folder.
func Starter() (map[string][]byte, error) { return starter("starter.yaml", "powder") }

// EventStarter is Starter for events instead of frames.
func EventStarter() (map[string][]byte, error) { return starter("starter_events.yaml", "diffraction") }

func starter(pipeline, data string) (map[string][]byte, error) {
	names, err := fs.Glob(embedded, data+"/*")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{"pipeline.yaml": pipeline}
	for _, name := range names {
		folder := "calib"
		if ending := path.Ext(name); ending == ".h5" || ending == ".nxs" {
			folder = "raw"
		}
		sources[path.Join(folder, path.Base(name))] = name
	}
	files := map[string][]byte{}
	for target, source := range sources {
		if files[target], err = embedded.ReadFile(source); err != nil {
			return nil, err
		}
	}
	return files, nil
}
