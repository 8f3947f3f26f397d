package hip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/module"
)

// compiler is hiprtc, which builds the embedded source for a card that has no embedded code.
type compiler struct {
	create   func(program *uintptr, source, name string, headers int32, contents, names uintptr) int32
	build    func(program uintptr, count int32, options **byte) int32
	destroy  func(program *uintptr) int32
	codeSize func(program uintptr, size *uint64) int32
	code     func(program uintptr, into *byte) int32
	logSize  func(program uintptr, size *uint64) int32
	log      func(program uintptr, into *byte) int32
	explain  func(status int32) string
}

func (c *compiler) functions() map[string]any {
	return map[string]any{
		"hiprtcCreateProgram":     &c.create,
		"hiprtcCompileProgram":    &c.build,
		"hiprtcDestroyProgram":    &c.destroy,
		"hiprtcGetCodeSize":       &c.codeSize,
		"hiprtcGetCode":           &c.code,
		"hiprtcGetProgramLogSize": &c.logSize,
		"hiprtcGetProgramLog":     &c.log,
		"hiprtcGetErrorString":    &c.explain,
	}
}

// loadCompiler prefers the compiler that was installed with the runtime.
func loadCompiler(runtime string) (*compiler, error) {
	sibling := strings.Replace(runtime, "libamdhip64", "libhiprtc", 1)
	handle, _, err := gpu.OpenLibrary(append([]string{sibling}, libraries("libhiprtc")...))
	if err != nil {
		return nil, err
	}
	c := new(compiler)
	for symbol, function := range c.functions() {
		address, err := purego.Dlsym(handle, symbol)
		if err != nil {
			return nil, err
		}
		purego.RegisterFunc(function, address)
	}
	return c, nil
}

func (c *compiler) compile(file, source, architecture string) ([]byte, error) {
	var program uintptr
	if status := c.create(&program, source, file, 0, 0, 0); status != 0 {
		return nil, fmt.Errorf("hiprtcCreateProgram: %s", c.explain(status))
	}
	defer c.destroy(&program)
	var options []*byte
	for _, option := range slices.Concat(module.HIPOptions, []string{"--offload-arch=" + architecture}) {
		options = append(options, &[]byte(option + "\x00")[0])
	}
	if status := c.build(program, int32(len(options)), &options[0]); status != 0 {
		log, _ := fetch(program, c.logSize, c.log)
		first, _, _ := strings.Cut(unix.ByteSliceToString(log), "\n")
		return nil, fmt.Errorf("compiling %s for %s: hiprtcCompileProgram: %s (%s); update ROCm, or use --device cpu",
			file, architecture, c.explain(status), first)
	}
	image, status := fetch(program, c.codeSize, c.code)
	if status != 0 {
		return nil, fmt.Errorf("hiprtcGetCode: %s", c.explain(status))
	}
	return image, nil
}

func fetch(program uintptr, measure func(uintptr, *uint64) int32, read func(uintptr, *byte) int32) ([]byte, int32) {
	var size uint64
	if status := measure(program, &size); status != 0 {
		return nil, status
	}
	content := make([]byte, size+1) // a log may be empty, or end with a zero that its size leaves out
	return content[:size], read(program, &content[0])
}
