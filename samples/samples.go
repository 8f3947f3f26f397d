// Package samples holds small synthetic scans with known answers. The binary carries the powder scans, as a start.
package samples

import (
	"embed"
	"io/fs"
	"path"
)

//go:generate go run ./generate

//go:embed starter.yaml powder
var embedded embed.FS

// Starter gives a working pipeline, as pipeline.yaml, and its data, by their paths in a new folder.
func Starter() (map[string][]byte, error) {
	names, err := fs.Glob(embedded, "powder/*")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{"pipeline.yaml": "starter.yaml"}
	for _, name := range names {
		folder := "calib"
		if path.Ext(name) == ".h5" {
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
