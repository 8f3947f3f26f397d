package cuda_test

import (
	"testing"

	"jobrunner/internal/device/cuda"
	"jobrunner/internal/device/standin"
)

func TestConstantsMatchTheHeaders(t *testing.T) {
	standin.CheckHeaders(t, standin.CUDA, standin.Constants{
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": cuda.AttributeMajor,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": cuda.AttributeMinor,
		"CU_LAUNCH_PARAM_END":                          int64(cuda.Vendor().LaunchEnd),
		// Machine code runs on any driver of the major version that compiled it.
		"CUDA_VERSION / 1000 * 1000": int64(cuda.Vendor().OldestVersion),
	})
}
