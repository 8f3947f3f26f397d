// Package hip describes AMD's HIP runtime to package gpu. It has been compiled and emulated, but has not run on a card.
package hip

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/module"
)

// Vendor is the HIP runtime.
func Vendor() gpu.Vendor {
	return gpu.Vendor{
		Name:          "hip",
		Software:      "AMD's ROCm",
		Libraries:     libraries("libamdhip64"),
		Visibility:    "ROCR_VISIBLE_DEVICES",
		Symbols:       symbols,
		OldestVersion: 60000000,
		LaunchEnd:     3,
		Unproven:      true,
		FormatVersion: func(v int) string { return fmt.Sprintf("HIP %d.%d", v/10000000, v/100000%100) },
		Explain:       explain,
		Architecture:  architecture,
		Image:         image,
	}
}

// libraries includes ROCm's own folder, which its installer does not always add to the search path,
// and version 5, so that it is reported as too old and not as missing.
func libraries(stem string) (names []string) {
	for _, folder := range []string{"", filepath.Join(cmp.Or(os.Getenv("ROCM_PATH"), "/opt/rocm"), "lib")} {
		for _, version := range []string{".so.6", ".so.7", ".so", ".so.5"} {
			names = append(names, filepath.Join(folder, stem+version))
		}
	}
	return names
}

var symbols = gpu.Symbols{
	gpu.ErrorName:     "hipGetErrorName",
	gpu.ErrorText:     "hipGetErrorString",
	gpu.DeviceQuery:   "hipGetDeviceProperties",
	gpu.MakeCurrent:   "hipSetDevice",
	gpu.Version:       "hipRuntimeGetVersion",
	gpu.Init:          "hipInit",
	gpu.DeviceCount:   "hipGetDeviceCount",
	gpu.DeviceGet:     "hipDeviceGet",
	gpu.DeviceName:    "hipDeviceGetName",
	gpu.DeviceMemory:  "hipDeviceTotalMem",
	gpu.MemoryInfo:    "hipMemGetInfo",
	gpu.Alloc:         "hipMalloc",
	gpu.Free:          "hipFree",
	gpu.AllocPinned:   "hipHostMalloc",
	gpu.FreePinned:    "hipHostFree",
	gpu.Upload:        "hipMemcpyHtoDAsync",
	gpu.Download:      "hipMemcpyDtoHAsync",
	gpu.Copy:          "hipMemcpyDtoDAsync",
	gpu.Set:           "hipMemsetD8Async",
	gpu.StreamCreate:  "hipStreamCreateWithFlags",
	gpu.StreamDestroy: "hipStreamDestroy",
	gpu.StreamWait:    "hipStreamWaitEvent",
	gpu.StreamSync:    "hipStreamSynchronize",
	gpu.EventCreate:   "hipEventCreateWithFlags",
	gpu.EventDestroy:  "hipEventDestroy",
	gpu.EventRecord:   "hipEventRecord",
	gpu.EventSync:     "hipEventSynchronize",
	gpu.EventQuery:    "hipEventQuery",
	gpu.EventElapsed:  "hipEventElapsedTime",
	gpu.ModuleLoad:    "hipModuleLoadData",
	gpu.ModuleUnload:  "hipModuleUnload",
	gpu.ModuleKernel:  "hipModuleGetFunction",
	gpu.Launch:        "hipModuleLaunchKernel",
}

func explain(function, status uintptr) uintptr {
	text, _, _ := purego.SyscallN(function, status)
	return text
}

// properties is hipDeviceProp_t as ROCm 5 laid it out. Later versions keep that layout under the plain symbol,
// and give each new one a symbol of its own.
type properties struct {
	_            [0]uint64
	_            [396]byte
	architecture [256]byte
	_            [1396]byte // the other fields, and room to spare
}

func architecture(d *gpu.Driver, handle uintptr) (string, error) {
	var p properties
	err := d.Call(gpu.DeviceQuery, uintptr(unsafe.Pointer(&p)), handle)
	// Features follow the name, as in gfx90a:sramecc+:xnack-. Our code runs with any of them.
	name, _, _ := strings.Cut(unix.ByteSliceToString(p.architecture[:]), ":")
	return name, err
}

func image(d *gpu.Driver, code module.Set, name, architecture string) ([]byte, error) {
	if slices.Contains(module.HIPArchitectures, architecture) {
		return code.Compiled(name, architecture)
	}
	source, err := code.Source(name)
	if err != nil {
		return nil, err
	}
	compiler, err := loadCompiler(d.Library)
	if err != nil {
		return nil, fmt.Errorf("a %s card needs ROCm's run-time compiler (%w); install hiprtc", architecture, err)
	}
	return compiler.compile(name+".cu", source, architecture)
}
