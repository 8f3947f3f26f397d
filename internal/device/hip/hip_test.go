package hip_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"jobrunner/internal/device/devicetest"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/hip"
	"jobrunner/internal/device/module"
	"jobrunner/internal/device/standin"
	"jobrunner/internal/testenv"
	"jobrunner/kernels"
)

// cType spells a Go type as purego passes it.
func cType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Func:
		var parameters []string
		for parameter := range t.Ins() {
			parameters = append(parameters, cType(parameter))
		}
		return fmt.Sprintf("%s(%s)", cType(t.Out(0)), strings.Join(parameters, ", "))
	case reflect.Pointer:
		return cType(t.Elem()) + "*"
	}
	return map[string]string{"uintptr": "void*", "string": "char*", "uint8": "char", "int32": "int", "uint64": "size_t"}[t.Name()]
}

func TestLayoutsMatchTheHeaders(t *testing.T) {
	constants := standin.Constants{
		"HIP_LAUNCH_PARAM_END":                                        int64(hip.Vendor().LaunchEnd),
		"offsetof(hipDeviceProp_t, gcnArchName)":                      hip.ArchitectureOffset,
		"sizeof(hipDeviceProp_t::gcnArchName)":                        hip.ArchitectureSize,
		"alignof(hipDeviceProp_t)":                                    hip.PropertiesAlignment,
		fmt.Sprint("sizeof(hipDeviceProp_t) <= ", hip.PropertiesSize): 1,
	}
	for symbol, function := range hip.CompilerFunctions {
		constants[fmt.Sprintf("fits<%s, decltype(%s)>", cType(reflect.TypeOf(function).Elem()), symbol)] = 1
	}
	standin.CheckHeaders(t, standin.HIP, constants)
}

func realLibrary(t *testing.T, name string) []string {
	t.Helper()
	folder := os.Getenv("JOBRUNNER_TEST_HIP_LIBRARIES")
	if folder == "" {
		testenv.Missing(t, "no HIP runtime: set JOBRUNNER_TEST_HIP_LIBRARIES to the folder of libamdhip64.so")
	}
	return []string{filepath.Join(folder, name)}
}

func TestRealRuntimeWithoutACard(t *testing.T) {
	if _, err := os.Stat("/dev/kfd"); err == nil {
		t.Skip("this machine has an AMD card")
	}
	vendor := hip.Vendor()
	vendor.Libraries = realLibrary(t, "libamdhip64.so")
	if _, err := gpu.Load(vendor); err == nil || !strings.HasPrefix(err.Error(), "no device: ") {
		t.Errorf("got %v", err)
	}
}

func TestRealCompilerBuildsEveryKernelForAnotherCard(t *testing.T) {
	// Once loaded, the library is found under its bare name.
	if _, _, err := gpu.OpenLibrary(realLibrary(t, "libhiprtc.so")); err != nil {
		t.Fatal(err)
	}
	// The stand-in accepts only code for this architecture, which has waves of 32.
	d := devicetest.Emulated(t, standin.HIP, kernels.Code(), standin.Options{Architecture: "gfx1100"})
	if driver := d.Info().Driver; driver != "HIP 6.0, gfx1100" {
		t.Errorf("the driver is %q", driver)
	}
}

func TestRealCompilerReportsAMistake(t *testing.T) {
	driver := &gpu.Driver{Library: realLibrary(t, "libhiprtc.so")[0]}
	code := module.Set{Files: fstest.MapFS{"bad.cu": {Data: []byte("\nmistake\n")}}}
	_, err := hip.Vendor().Image(driver, code, "bad", "gfx1100")
	if err == nil || !strings.Contains(err.Error(), "bad.cu:2") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestEmbeddedCodeNeedsNoCompiler(t *testing.T) {
	for architecture, machine := range map[string]byte{"gfx90a": 0x3f, "gfx942": 0x4c} {
		image, err := hip.Vendor().Image(nil, kernels.Code(), "fill", architecture)
		const flagsOffset = 48
		if err != nil || string(image[:4]) != elf.ELFMAG || image[flagsOffset] != machine {
			t.Errorf("no machine code for %s: %v", architecture, err)
		}
	}
}
