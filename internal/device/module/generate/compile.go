package main

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/device/module"
)

// compiler is one exact version of a program, since any other gives other bytes.
type compiler struct{ program, variable, version string }

var (
	nvcc  = compiler{"nvcc", "NVCC", "V12.4.131"}
	clang = compiler{"clang-19", "CLANG", "version 19.1.7"}
)

// Cards of compute capability 8.6 and 8.9 run the code for sm_80; older and newer ones compile the PTX.
var nvccOptions = []string{
	"-fatbin", "-gencode=arch=compute_70,code=[sm_80,sm_90,compute_70]", "-Xfatbin=-compress-all",
	"-std=c++17", "-fmad=false", "-ftz=false", "-prec-div=true", "-prec-sqrt=true",
}

var clangOptions = slices.Concat(module.HIPOptions, []string{
	"-x", "hip", "--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib",
	"-fuse-cuid=none", "-fno-ident", "-Wall",
})

// compile returns a module's machine code, by kind.
func compile(name, source string) (map[string][]byte, error) {
	scratch, err := os.MkdirTemp("", "kernels")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	input := filepath.Join(scratch, name+".cu")
	if err := os.WriteFile(input, []byte(source), 0o644); err != nil {
		return nil, err
	}
	images := map[string][]byte{}
	for _, architecture := range module.HIPArchitectures {
		if images[architecture], err = clang.run(input, slices.Concat(clangOptions, []string{"--offload-arch=" + architecture})); err != nil {
			return nil, err
		}
	}
	images[module.Fatbin], err = nvcc.run(input, nvccOptions)
	return images, err
}

func (c compiler) find() (string, error) {
	remedy := fmt.Sprintf("put %s %s on PATH or name it in $%s (see docs/kernels.md)", c.program, c.version, c.variable)
	path, err := exec.LookPath(cmp.Or(os.Getenv(c.variable), c.program))
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, remedy)
	}
	if banner, err := exec.Command(path, "--version").Output(); err != nil || !bytes.Contains(banner, []byte(c.version)) {
		return "", fmt.Errorf("%s is not the pinned version; %s", path, remedy)
	}
	return filepath.Abs(path)
}

// run works in the input's folder, so that no path reaches the output.
func (c compiler) run(input string, options []string) ([]byte, error) {
	path, err := c.find()
	if err != nil {
		return nil, err
	}
	command := exec.Command(path, slices.Concat(options, []string{"-o", "image", filepath.Base(input)})...)
	command.Dir, command.Stdout, command.Stderr = filepath.Dir(input), os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.program, err)
	}
	return os.ReadFile(filepath.Join(command.Dir, "image"))
}

// kernelNames lists the kernels in AMD machine code, where each has a descriptor named NAME.kd.
func kernelNames(image []byte) ([]string, error) {
	file, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, err
	}
	symbols, err := file.DynamicSymbols()
	var names []string
	for _, symbol := range symbols {
		if name, ok := strings.CutSuffix(symbol.Name, ".kd"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}
