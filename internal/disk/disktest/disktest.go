// Package disktest lets a test watch and fail the steps by which a run changes files.
package disktest

import (
	"io/fs"
	"os"

	"jobrunner/internal/disk"
)

// Op is a kind of step.
type Op string

// The steps.
const (
	Create Op = "create"
	Write  Op = "write"
	Close  Op = "close"
	Sync   Op = "sync"
	Rename Op = "rename"
	Mkdir  Op = "mkdir"
	Remove Op = "remove"
)

// FS is the real file system, but asks the function before each step, from any goroutine, and fails with its error.
// A write that fails leaves half of its bytes, as on a full disk.
type FS func(op Op, path string) error

func (ask FS) step(op Op, path string, do func(path string) error) error {
	if err := ask(op, path); err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return do(path)
}

// Create makes a file whose writes are steps too.
func (ask FS) Create(path string) (disk.File, error) {
	f := &file{ask: ask, path: path}
	err := ask.step(Create, path, func(string) (err error) {
		f.File, err = disk.OS{}.Create(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Sync syncs nothing, since no test outlives the page cache, but fails on a path that is absent.
func (ask FS) Sync(path string) error {
	return ask.step(Sync, path, func(string) error {
		_, err := os.Stat(path)
		return err
	})
}

// Rename asks about the path that is moved.
func (ask FS) Rename(from, to string) error {
	return ask.step(Rename, from, func(string) error { return disk.OS{}.Rename(from, to) })
}

// MkdirAll is one step.
func (ask FS) MkdirAll(path string) error { return ask.step(Mkdir, path, disk.OS{}.MkdirAll) }

// RemoveAll is one step.
func (ask FS) RemoveAll(path string) error { return ask.step(Remove, path, disk.OS{}.RemoveAll) }

type file struct {
	disk.File
	ask  FS
	path string
}

func (f *file) write(p []byte, write func([]byte) (int, error)) (int, error) {
	if err := f.ask(Write, f.path); err != nil {
		n, _ := write(p[:len(p)/2])
		return n, &fs.PathError{Op: string(Write), Path: f.path, Err: err}
	}
	return write(p)
}

func (f *file) Write(p []byte) (int, error) { return f.write(p, f.File.Write) }

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	return f.write(p, func(p []byte) (int, error) { return f.File.WriteAt(p, offset) })
}

func (f *file) Close() error {
	err := f.File.Close()
	return f.ask.step(Close, f.path, func(string) error { return err })
}
