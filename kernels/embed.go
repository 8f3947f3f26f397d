// Package kernels holds each kernel's device source beside the Go twin that defines it.
package kernels

import (
	"embed"

	"jobrunner/internal/device/module"
)

//go:generate go run jobrunner/internal/device/module/generate .
//go:generate go run jobrunner/internal/device/module/generate -headers . ../internal/device/devicetest/testdata

//go:embed *.cu *.h compiled
var files embed.FS

// Code is the source and machine code of every kernel, for a back end to load.
func Code() module.Set { return module.Set{Files: files, Headers: files} }
