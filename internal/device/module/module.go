// Package module reads a folder of kernel sources and the code compiled from them.
// Each NAME.cu is one module, compiled alone into compiled/NAME.*, so that a change rebuilds only what it touches.
package module

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// CompiledFolder is where a set keeps what the generator writes.
const CompiledFolder = "compiled"

// The kinds of compiled file, by their endings. A HIP architecture's name is a kind too.
const (
	Fatbin       = "fatbin"
	ManifestKind = "json"
)

var (
	// HIPArchitectures are the AMD architectures for which code is compiled ahead.
	HIPArchitectures = []string{"gfx90a", "gfx942"}
	// HIPOptions hold clang and hiprtc to the arithmetic of the Go twins.
	HIPOptions = []string{
		"-std=c++17", "-O3", "-ffp-contract=off", "-fno-strict-aliasing",
		"-fno-gpu-flush-denormals-to-zero", "-fhip-fp32-correctly-rounded-divide-sqrt",
	}
)

// Set is a folder of modules.
type Set struct {
	Files   fs.FS // *.cu and the compiled folder
	Headers fs.FS // what the sources include
}

// Manifest says what a module was compiled from, and what it holds.
type Manifest struct {
	SourceHash string   `json:"source_sha256"`
	Kernels    []string `json:"kernels"`
}

// Names lists the modules, in order.
func (s Set) Names() []string {
	names, _ := fs.Glob(s.Files, "*.cu") // fails only on a malformed pattern
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, ".cu")
	}
	return names
}

// CompiledPath is the place of a module's compiled file within its set.
func CompiledPath(name, kind string) string { return path.Join(CompiledFolder, name+"."+kind) }

// Compiled reads one of a module's compiled files.
func (s Set) Compiled(name, kind string) ([]byte, error) {
	content, err := fs.ReadFile(s.Files, CompiledPath(name, kind))
	if err != nil {
		return nil, fmt.Errorf("%w; run go generate ./kernels", err)
	}
	return content, nil
}

// Manifest reads a module's manifest.
func (s Set) Manifest(name string) (Manifest, error) {
	var manifest Manifest
	content, err := s.Compiled(name, ManifestKind)
	if err == nil {
		err = json.Unmarshal(content, &manifest)
	}
	return manifest, err
}

// Source is a module's text with its headers inlined. Every compiler is given this same text.
func (s Set) Source(name string) (string, error) {
	var text strings.Builder
	err := s.inline(&text, s.Files, name+".cu", map[string]bool{})
	return text.String(), err
}

var includeLine = regexp.MustCompile(`^\s*#\s*include\s*"([^"]+)"`)

func (s Set) inline(text *strings.Builder, folder fs.FS, file string, seen map[string]bool) error {
	if seen[file] {
		return nil
	}
	seen[file] = true
	content, err := fs.ReadFile(folder, file)
	if err != nil {
		return err
	}
	fmt.Fprintf(text, "#line 1 %q\n", file)
	for i, line := range strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n") {
		if include := includeLine.FindStringSubmatch(line); include != nil {
			if err := s.inline(text, s.Headers, include[1], seen); err != nil {
				return fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
			fmt.Fprintf(text, "#line %d %q\n", i+2, file)
		} else {
			fmt.Fprintln(text, strings.TrimPrefix(line, "#pragma once"))
		}
	}
	return nil
}

// Hash is what a manifest records of a source.
func Hash(source string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(source))) }

// Check fails if a module's source has changed since it was compiled.
func (s Set) Check(name string) error {
	source, err := s.Source(name)
	if err != nil {
		return err
	}
	manifest, err := s.Manifest(name)
	if err == nil && manifest.SourceHash != Hash(source) {
		return fmt.Errorf("%s.cu or a header has changed since it was compiled; run go generate ./kernels", name)
	}
	return err
}

// CheckCurrent checks every module.
func (s Set) CheckCurrent() error {
	var stale []error
	for _, name := range s.Names() {
		stale = append(stale, s.Check(name))
	}
	return errors.Join(stale...)
}
