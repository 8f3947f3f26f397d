package hdf5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
)

// descriptorPool keeps the most recently used files open: maxDescriptors, or as many as are being read at once.
type descriptorPool struct {
	mutex  sync.Mutex
	open   []*descriptor // the most recently used is last
	closed bool
}

type descriptor struct {
	*os.File
	source *Source
	users  int
}

// acquire returns the source's descriptor, which stays open until released.
func (p *descriptorPool) acquire(s *Source) (*descriptor, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.closed {
		return nil, &fs.PathError{Op: "read", Path: s.path, Err: fs.ErrClosed}
	}
	d := p.remove(func(d *descriptor) bool { return d.source == s })
	if d == nil {
		file, err := reopen(s)
		if err != nil {
			return nil, err
		}
		d = &descriptor{File: file, source: s}
	}
	for len(p.open) >= maxDescriptors {
		idle := p.remove(func(d *descriptor) bool { return d.users == 0 })
		if idle == nil {
			break
		}
		_ = idle.Close() // nothing was written, so nothing can be lost
	}
	d.users++
	p.open = append(p.open, d)
	return d, nil
}

func (p *descriptorPool) remove(match func(*descriptor) bool) *descriptor {
	i := slices.IndexFunc(p.open, match)
	if i < 0 {
		return nil
	}
	d := p.open[i]
	p.open = slices.Delete(p.open, i, i+1)
	return d
}

func (p *descriptorPool) release(d *descriptor) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	d.users--
}

func (p *descriptorPool) close() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var err error
	for _, d := range p.open {
		err = errors.Join(err, d.Close())
	}
	p.open, p.closed = nil, true
	return err
}

// reopen makes sure that offsets learnt from one file are never applied to another of the same name.
func reopen(s *Source) (*os.File, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err == nil && !os.SameFile(stat, s.stat) {
		err = fmt.Errorf("%s was replaced while it was being read", s.path)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
