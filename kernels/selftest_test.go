package kernels

import (
	"maps"
	"slices"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/devicetest"
)

func TestKernelsEqualTheirTwins(t *testing.T) {
	devicetest.Each(t, Code(), func(t *testing.T, dev device.Device) {
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			t.Run(name, func(t *testing.T) {
				if err := runCase(dev, name); err != nil {
					t.Error(err)
				}
			})
		}
	})
}
