package standin

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device/module"
)

// The source is embedded so that a test binary works away from the checkout.
//
//go:embed emulator
var emulator embed.FS

var commonOptions = []string{
	"-std=c++17", "-fPIC", "-fvisibility=hidden", "-fno-gnu-unique", "-fcf-protection=none", "-fno-strict-aliasing",
}

// The sanitizers only plant calls; access.cpp answers them.
// Sinking and jump threading would drop a load whose value goes unused on some path, though a GPU may still make it.
var kernelOptions = []string{
	"-O2", "-fno-tree-sink", "-fno-thread-jumps", "-g1", "-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-Wno-unknown-pragmas",
	"-fsanitize=thread,alignment,bounds,shift-exponent,integer-divide-by-zero,float-cast-overflow", "-fno-sanitize-recover=all",
}

// builder keeps each product in a folder named after the emulator's source, under the hash of what else went into it.
type builder struct{ compiler, folder string }

// build returns the path of a stand-in library that runs the given kernels.
func build(compiler string, kind Kind, code module.Set) (string, error) {
	b, err := newBuilder(compiler)
	if err != nil {
		return "", err
	}
	// The tests of several packages run at once, and one of them should do the work.
	lock, err := os.Open(b.folder)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_EX) // without it, work is only repeated

	units, err := translationUnits(kind, code)
	if err != nil {
		return "", err
	}
	objects := make([]string, len(units))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, unit := range units {
		group.Go(func() (err error) {
			objects[i], err = b.make(".o", unit.text, slices.Concat(commonOptions, unit.options, []string{"-I.", "-c", "-x", "c++", "-"}))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return "", err
	}
	// With no soname, a stand-in that is loaded is never taken for the real library.
	library, err := b.make(".so", "", append([]string{"-shared", "-Wl,-z,defs,-Bsymbolic"}, objects...))
	return filepath.Join(b.folder, library), err
}

type unit struct {
	text    string
	options []string
}

func translationUnits(kind Kind, code module.Set) ([]unit, error) {
	units := []unit{{`#include "api.cpp"`, []string{"-O0", "-Wall", "-DSTANDIN_" + strings.ToUpper(kind.vendor().Name)}}}
	for _, file := range []string{"access.cpp", "block.cpp", "heap.cpp", "support.cpp"} {
		units = append(units, unit{fmt.Sprintf("#include %q", file), []string{"-O2", "-Wall"}})
	}
	for _, name := range code.Names() {
		source, err := code.Source(name)
		if err != nil {
			return nil, err
		}
		text := fmt.Sprintf("#define WAVE %d\n#include <runtime.h>\nnamespace {\n%s}\n", kind.wave, source)
		units = append(units, unit{text, kernelOptions})
	}
	return units, nil
}

func newBuilder(compiler string) (builder, error) {
	version, err := exec.Command(compiler, "--version").Output()
	if err != nil {
		return builder{}, fmt.Errorf("%s: %w", compiler, err)
	}
	sources, _ := fs.Sub(emulator, "emulator")
	files, _ := fs.Glob(sources, "*")
	hash := sha256.New()
	hash.Write(version)
	for _, file := range files {
		content, _ := fs.ReadFile(sources, file)
		hash.Write(content)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	b := builder{compiler, filepath.Join(cache, "jobrunner-emulator", fmt.Sprintf("%.8x", hash.Sum(nil)))}
	return b, produce(b.folder, func(draft string) error { return os.CopyFS(draft, sources) })
}

// make runs the compiler unless its product exists, and returns the product's name.
func (b builder) make(suffix, input string, arguments []string) (string, error) {
	name := fmt.Sprintf("%.12x%s", sha256.Sum256(fmt.Append(nil, arguments, input)), suffix)
	return name, produce(filepath.Join(b.folder, name), func(draft string) error {
		command := exec.Command(b.compiler, slices.Concat(arguments, []string{"-o", draft})...)
		command.Dir, command.Stdin = b.folder, strings.NewReader(input)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("building the emulator: %w\n%s", err, output)
		}
		return nil
	})
}

// produce makes a file or folder appear whole, unless it is there already.
func produce(path string, write func(draft string) error) error {
	exists := func() bool { _, err := os.Stat(path); return err == nil }
	if exists() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	draft := filepath.Join(scratch, "product")
	if err := write(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); !exists() {
		return err
	}
	return nil
}
