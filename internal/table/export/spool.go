// Package export writes tables for other programs to show or fit: as CSV, xye, PNG, image files and PONI.
package export

import "io"

// spoolSize is how much a batch may encode ahead of its turn.
const spoolSize = 2 << 20

// spool holds encoded bytes back, so that batches are encoded side by side and written in order.
type spool struct {
	held []byte
	open func() (io.Writer, error) // waits for the batch's turn
	out  io.Writer
}

func (s *spool) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	return len(p), s.flushIfFull()
}

func (s *spool) flushIfFull() error {
	if len(s.held) < spoolSize {
		return nil
	}
	return s.flush()
}

func (s *spool) flush() error {
	if s.out == nil {
		out, err := s.open()
		if err != nil {
			return err
		}
		s.out = out
	}
	_, err := s.out.Write(s.held)
	s.held = s.held[:0]
	return err
}
