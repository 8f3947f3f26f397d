// Command generate compiles the kernels in a folder for NVIDIA and AMD cards. Modules that are current are left alone.
//
//	generate [-headers FOLDER] FOLDER
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/device/module"
)

func main() {
	log.SetFlags(0)
	headers := flag.String("headers", "", "folder of the included headers, if not the sources' own")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: generate [-headers FOLDER] FOLDER")
	}
	folder := flag.Arg(0)
	set := module.Set{Files: os.DirFS(folder), Headers: os.DirFS(cmp.Or(*headers, folder))}
	if err := generate(set, folder); err != nil {
		log.Fatal(err)
	}
}

func generate(set module.Set, folder string) error {
	if err := removeOrphans(set.Names(), filepath.Join(folder, module.CompiledFolder)); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range set.Names() {
		if set.Check(name) != nil {
			group.Go(func() error { return generateModule(set, name, folder) })
		}
	}
	return group.Wait()
}

// removeOrphans leaves a folder that holds only what was compiled from the named modules.
func removeOrphans(names []string, compiled string) error {
	if err := os.MkdirAll(compiled, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(compiled)
	for _, entry := range entries {
		if file := entry.Name(); !slices.Contains(names, strings.TrimSuffix(file, filepath.Ext(file))) {
			err = cmp.Or(err, os.Remove(filepath.Join(compiled, file)))
		}
	}
	return err
}

func generateModule(set module.Set, name, folder string) error {
	source, err := set.Source(name)
	if err != nil {
		return err
	}
	images, err := compile(name, source)
	if err != nil {
		return fmt.Errorf("%s.cu: %w", name, err)
	}
	kernels, err := kernelNames(images[module.HIPArchitectures[0]])
	if err != nil {
		return err
	}
	manifest, err := json.MarshalIndent(module.Manifest{SourceHash: module.Hash(source), Kernels: kernels}, "", "  ")
	if err != nil {
		return err
	}
	write := func(kind string, content []byte) error {
		return os.WriteFile(filepath.Join(folder, module.CompiledPath(name, kind)), content, 0o644)
	}
	for kind, image := range images {
		if err := write(kind, image); err != nil {
			return err
		}
	}
	// Last, because the manifest is what marks a module as current.
	return write(module.ManifestKind, append(manifest, '\n'))
}
