// Package cuda describes NVIDIA's driver API to package gpu.
package cuda

import (
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"

	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/module"
)

const (
	attributeMajor = 75
	attributeMinor = 76
)

// Vendor is the CUDA driver.
func Vendor() gpu.Vendor {
	return gpu.Vendor{
		Name:          "cuda",
		Software:      "the NVIDIA driver",
		Libraries:     []string{"libcuda.so.1"},
		Visibility:    "CUDA_VISIBLE_DEVICES",
		Symbols:       symbols,
		OldestVersion: 12000,
		LaunchEnd:     0,
		FormatVersion: func(v int) string { return fmt.Sprintf("CUDA %d.%d", v/1000, v%1000/10) },
		Explain:       explain,
		Architecture:  architecture,
		Image: func(_ *gpu.Driver, code module.Set, name, _ string) ([]byte, error) {
			return code.Compiled(name, module.Fatbin)
		},
	}
}

var symbols = gpu.Symbols{
	gpu.ErrorName:      "cuGetErrorName",
	gpu.ErrorText:      "cuGetErrorString",
	gpu.DeviceQuery:    "cuDeviceGetAttribute",
	gpu.ContextRetain:  "cuDevicePrimaryCtxRetain",
	gpu.ContextRelease: "cuDevicePrimaryCtxRelease_v2",
	gpu.ContextCreate:  "cuCtxCreate_v2",
	gpu.ContextDestroy: "cuCtxDestroy_v2",
	gpu.MakeCurrent:    "cuCtxSetCurrent",
	gpu.Version:        "cuDriverGetVersion",
	gpu.Init:           "cuInit",
	gpu.DeviceCount:    "cuDeviceGetCount",
	gpu.DeviceGet:      "cuDeviceGet",
	gpu.DeviceName:     "cuDeviceGetName",
	gpu.DeviceMemory:   "cuDeviceTotalMem_v2",
	gpu.MemoryInfo:     "cuMemGetInfo_v2",
	gpu.Alloc:          "cuMemAlloc_v2",
	gpu.Free:           "cuMemFree_v2",
	gpu.AllocPinned:    "cuMemHostAlloc",
	gpu.FreePinned:     "cuMemFreeHost",
	gpu.Register:       "cuMemHostRegister_v2",
	gpu.Unregister:     "cuMemHostUnregister",
	gpu.Upload:         "cuMemcpyHtoDAsync_v2",
	gpu.Download:       "cuMemcpyDtoHAsync_v2",
	gpu.Copy:           "cuMemcpyDtoDAsync_v2",
	gpu.Set:            "cuMemsetD8Async",
	gpu.StreamCreate:   "cuStreamCreate",
	gpu.StreamDestroy:  "cuStreamDestroy_v2",
	gpu.StreamWait:     "cuStreamWaitEvent",
	gpu.StreamSync:     "cuStreamSynchronize",
	gpu.EventCreate:    "cuEventCreate",
	gpu.EventDestroy:   "cuEventDestroy_v2",
	gpu.EventRecord:    "cuEventRecord",
	gpu.EventSync:      "cuEventSynchronize",
	gpu.EventQuery:     "cuEventQuery",
	gpu.EventElapsed:   "cuEventElapsedTime",
	gpu.ModuleLoad:     "cuModuleLoadData",
	gpu.ModuleUnload:   "cuModuleUnload",
	gpu.ModuleKernel:   "cuModuleGetFunction",
	gpu.Launch:         "cuLaunchKernel",
}

func explain(function, status uintptr) (text uintptr) {
	purego.SyscallN(function, status, uintptr(unsafe.Pointer(&text))) // an unknown status leaves text null
	return text
}

func architecture(d *gpu.Driver, handle uintptr) (string, error) {
	var major, minor int32
	if err := d.Call(gpu.DeviceQuery, uintptr(unsafe.Pointer(&major)), attributeMajor, handle); err != nil {
		return "", err
	}
	err := d.Call(gpu.DeviceQuery, uintptr(unsafe.Pointer(&minor)), attributeMinor, handle)
	return fmt.Sprintf("sm_%d%d", major, minor), err
}
