// Package disk is the narrow way by which a run changes files, so that tests can make any step fail.
package disk

import (
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"
)

// File is a new file, open for writing.
type File interface {
	io.WriteCloser
	io.WriterAt
}

// FS changes a file system. Reading goes through package os.
type FS interface {
	// Create makes a file that does not exist yet.
	Create(path string) (File, error)
	// Sync makes a file's content, or a folder's entries, durable.
	Sync(path string) error
	Rename(from, to string) error
	MkdirAll(path string) error
	RemoveAll(path string) error
}

// plain means nothing to files and folders, but spares package os four system calls when it opens one.
const plain = syscall.O_NONBLOCK

// OS is the real file system.
type OS struct{}

// Create makes a file that does not exist yet.
func (OS) Create(path string) (File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|plain, 0o666)
	if err != nil {
		return nil, err
	}
	return &eagerFile{File: f}, nil
}

// Sync makes a file's content, or a folder's entries, durable.
func (OS) Sync(path string) error {
	f, err := os.OpenFile(path, os.O_RDONLY|plain, 0)
	if err != nil {
		return err
	}
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) {
		err = nil // network file systems may have no way to sync a folder
	}
	return cmp.Or(err, f.Close())
}

// Rename is os.Rename.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// MkdirAll is os.MkdirAll.
func (OS) MkdirAll(path string) error { return os.MkdirAll(path, 0o777) }

// RemoveAll is os.RemoveAll.
func (OS) RemoveAll(path string) error { return os.RemoveAll(path) }

// eagerFile sends its data to the disk as it grows, and the rest when it is closed, so that a sync has little left to wait for.
type eagerFile struct {
	*os.File
	written, sent int64
}

const writebackStep = 8 << 20

func (f *eagerFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if f.written += int64(n); f.written-f.sent >= writebackStep {
		startWriteback(f.File, f.sent, f.written-f.sent)
		f.sent = f.written
	}
	return n, err
}

func (f *eagerFile) Close() error {
	startWriteback(f.File, f.sent, 0) // to the end
	return f.File.Close()
}

// Write makes a new file with what fill writes, and syncs it. A failure may leave part of the file.
func Write(fs FS, path string, fill func(io.Writer) error) error {
	f, err := fs.Create(path)
	if err != nil {
		return err
	}
	if err := cmp.Or(fill(f), f.Close()); err != nil {
		return err
	}
	return fs.Sync(path)
}

// Replace writes a file under the name scratch and renames it, so that path is whole or as it was.
func Replace(fs FS, path, scratch string, fill func(io.Writer) error) error {
	err := Write(fs, scratch, fill)
	if err == nil {
		err = fs.Rename(scratch, path)
	}
	if err != nil {
		_ = fs.RemoveAll(scratch) // the first failure is the one to report
	}
	return err
}
