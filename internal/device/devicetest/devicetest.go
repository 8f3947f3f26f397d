// Package devicetest runs a test on every back end.
package devicetest

import (
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/cuda"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/hip"
	"jobrunner/internal/device/module"
	"jobrunner/internal/device/standin"
)

// Each runs test in the subtests cpu, emulated-cuda, emulated-hip, real-cuda and real-hip.
// Those that cannot run here are skipped with the reason. A test fails if it leaves anything open on the device.
func Each(t *testing.T, code module.Set, test func(*testing.T, device.Device)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, Watch(t, cpu.Open())) })
	EachGPU(t, code, test)
}

// EachGPU is Each without the CPU.
func EachGPU(t *testing.T, code module.Set, test func(*testing.T, device.Device)) {
	t.Helper()
	for _, kind := range standin.Kinds {
		t.Run("emulated-"+kind.Name, func(t *testing.T) { test(t, Emulated(t, kind, code, standin.Options{})) })
	}
	for _, vendor := range []gpu.Vendor{cuda.Vendor(), hip.Vendor()} {
		t.Run("real-"+vendor.Name, func(t *testing.T) {
			driver, err := gpu.Load(vendor)
			if err != nil {
				t.Skip(err)
			}
			card, err := driver.Open(0, code)
			if err != nil {
				t.Fatal(err)
			}
			test(t, Watch(t, card))
		})
	}
}

// Emulated opens a stand-in's card until the test ends, and watches it for leaks.
func Emulated(tb testing.TB, kind standin.Kind, code module.Set, options standin.Options) device.Device {
	tb.Helper()
	card, err := standin.New(tb, kind, code, options).Open()
	if err != nil {
		tb.Fatal(err)
	}
	return Watch(tb, card)
}
