// Package standin builds, for tests, libraries that pass for the CUDA driver and the HIP runtime,
// and that run the kernels' real source on the CPU under close watch.
package standin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cuda"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/hip"
	"jobrunner/internal/device/module"
	"jobrunner/internal/testenv"
)

// Kind is the library that a stand-in passes for.
type Kind struct {
	Name         string // as --device spells it
	vendor       func() gpu.Vendor
	wave         int
	architecture string
}

// The kinds of stand-in.
var (
	CUDA  = Kind{"cuda", cuda.Vendor, 32, "sm_90"}
	HIP   = Kind{"hip", hip.Vendor, 64, "gfx942"}
	Kinds = []Kind{CUDA, HIP}
)

// Options describe the pretended machine. The zero value is one healthy card.
type Options struct {
	Cards        int // 1 by default
	NoCard       bool
	Memory       int64  // of each card; 2 GiB by default
	Version      int    // as the library numbers it; by default the oldest that is accepted
	Architecture string // sm_90 or gfx942 by default
	// Seed decides the order of blocks and threads, and the poison. By default it is $JOBRUNNER_TEST_SEED, or 0.
	Seed uint64

	// FailCall makes the nth call fail, counting from 1. An allocation fails for want of memory.
	FailCall int
	// FailOnly counts only the calls with this name in emulator/calls.h, such as alloc, upload or launch.
	FailOnly string
	// Lose makes that failure the loss of the card.
	Lose bool
}

// Library is a private copy of a stand-in, which shares no state with any other.
type Library struct {
	kind Kind
	code module.Set
	path string
}

// New builds a stand-in that runs the given code, or skips the test if it cannot be built here.
func New(tb testing.TB, kind Kind, code module.Set, options Options) Library {
	tb.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		tb.Skip("the emulator runs only on Linux on x86-64")
	}
	built, err := build(testenv.Program(tb, "g++"), kind, code)
	if err != nil {
		tb.Fatal(err)
	}
	content, err := os.ReadFile(built)
	if err != nil {
		tb.Fatal(err)
	}
	l := Library{kind, code, filepath.Join(tb.TempDir(), kind.vendor().Libraries[0])}
	if err := cmp.Or(os.WriteFile(l.path, content, 0o755), os.WriteFile(l.beside("settings"), options.settings(kind), 0o644)); err != nil {
		tb.Fatal(err)
	}
	return l
}

// settings is what emulator/support.cpp reads.
func (o Options) settings(kind Kind) []byte {
	cards, lose := cmp.Or(o.Cards, 1), 0
	if o.NoCard {
		cards = 0
	}
	if o.Lose {
		lose = 1
	}
	seed, _ := strconv.ParseUint(os.Getenv("JOBRUNNER_TEST_SEED"), 10, 64)
	return fmt.Appendln(nil, kind.wave, cards, cmp.Or(o.Version, kind.vendor().OldestVersion), cmp.Or(o.Memory, 2<<30),
		cmp.Or(o.Seed, seed), o.FailCall, lose, cmp.Or(o.Architecture, kind.architecture), o.FailOnly)
}

func (l Library) beside(name string) string { return filepath.Join(filepath.Dir(l.path), name) }

// Vendor loads the stand-in in this process.
func (l Library) Vendor() gpu.Vendor {
	vendor := l.kind.vendor()
	vendor.Libraries = []string{l.path}
	return vendor
}

// Open opens the stand-in's first card.
func (l Library) Open() (device.Device, error) {
	driver, err := gpu.Load(l.Vendor())
	if err != nil {
		return nil, err
	}
	return driver.Open(0, l.code)
}

// Env is the NAME=VALUE with which a child process finds the stand-in in place of the real library.
func (l Library) Env() string { return "LD_LIBRARY_PATH=" + filepath.Dir(l.path) }

// Failed reports whether the call that FailCall names has been reached, in this process or a child.
func (l Library) Failed() bool {
	_, err := os.Stat(l.beside("failed"))
	return err == nil
}
