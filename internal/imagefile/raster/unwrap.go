package raster

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// maxInMemory is the most that an unpacked file takes in memory. A larger one goes to a temporary file.
const maxInMemory = 32 << 20

var unwrapped = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// unwrap replaces the content by what it unpacks to.
func (s *Source) unwrap(codec *Codec, known func([]byte) bool) error {
	s.Wrapper = codec.Name
	stream, err := s.start(Block{Stored: s.size, Codec: codec})
	if err != nil {
		return wrapperError(codec, err)
	}
	defer stream.release()
	s.pooled = unwrapped.Get().(*bytes.Buffer)
	s.pooled.Reset()
	_, err = s.pooled.ReadFrom(io.LimitReader(stream, HeadSize))
	if err != nil {
		return wrapperError(codec, err)
	}
	if !known(s.pooled.Bytes()) {
		return ErrUnknownFormat
	}
	if _, err = s.pooled.ReadFrom(io.LimitReader(stream, maxInMemory-HeadSize)); err != nil {
		return wrapperError(codec, err)
	}
	if s.pooled.Len() == maxInMemory {
		return s.spill(stream)
	}
	s.prefix, s.size = s.pooled.Bytes(), int64(s.pooled.Len())
	return nil
}

// spill unpacks into a temporary file that has no name, so that nothing is left behind after a crash.
func (s *Source) spill(rest *cursor) error {
	temporary, err := os.CreateTemp("", "jobrunner-unpacked-")
	if err != nil {
		return fmt.Errorf("cannot unpack it; set TMPDIR to a folder with room: %w", err)
	}
	head := bytes.Clone(s.pooled.Bytes()[:HeadSize])
	limit := max(FreeExpansion, s.size*maxRatio) + maxRatio
	size, err := io.Copy(temporary, io.LimitReader(io.MultiReader(s.pooled, rest), limit))
	if err != nil {
		err = wrapperError(rest.block.Codec, err)
	}
	err = errors.Join(err, CheckExpansion(size, s.size), os.Remove(temporary.Name()), s.Close())
	s.file, s.size, s.prefix = temporary, size, head
	return err
}

func wrapperError(codec *Codec, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: its %s stream does not end", ErrCutShort, codec.Name)
	}
	return Block{Codec: codec}.explain(err)
}
