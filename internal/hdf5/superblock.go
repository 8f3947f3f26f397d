package hdf5

import (
	"fmt"
	"strings"
)

const fileSignature = "\x89HDF\r\n\x1a\n"

type superblock struct {
	base, end               int64 // of the HDF5 data; a user block lies before base
	addressSize, lengthSize int
	rootAddress, extension  int64
	writing                 bool
}

// readSuperblock looks at offsets 0, 512, 1024, 2048 and so on.
func (s *Source) readSuperblock() error {
	size := s.stat.Size()
	for offset := int64(0); offset == 0 || offset+int64(len(fileSignature)) <= size; offset = max(512, 2*offset) {
		start, err := s.metadata(offset, int(min(int64(len(fileSignature)), size)))
		if err != nil {
			return err
		}
		if strings.HasPrefix(fileSignature, string(start)) {
			return s.decodeSuperblock(offset)
		}
	}
	return fmt.Errorf("%s: %w", s.path, ErrNotHDF5)
}

func (s *Source) decodeSuperblock(offset int64) error {
	c := s.at(offset, 16, "superblock")
	c.skip(len(fileSignature))
	version := c.version(0, 3)
	if version < 2 {
		c.skip(4)
	}
	s.addressSize, s.lengthSize = c.uint(1), c.uint(1)
	flags := c.uint(1)
	if !c.require(isFieldWidth(s.addressSize) && isFieldWidth(s.lengthSize), "addresses and lengths must take 2, 4 or 8 bytes") {
		return c.err
	}
	fixed, rest := 12, 4*s.addressSize+checksumBytes
	if version < 2 {
		fixed, rest = 24+4*version, 5*s.addressSize+s.lengthSize
	}
	c = s.at(offset, fixed+rest, "superblock")
	if version >= 2 {
		c.verify()
	}
	c.skip(fixed)
	// Addresses count from where the superblock is, even if a user block was put before it later.
	s.base = offset
	storedBase := c.uint(s.addressSize)
	s.extension = c.address()
	s.end = c.address() - int64(storedBase)
	if version < 2 {
		s.extension = undefined
		if c.address() != undefined {
			return s.unsupported("a file split by the family or multi driver; join it with h5repart")
		}
		c.skip(s.lengthSize)
	}
	s.rootAddress = c.address()
	const openForWriting, openForSWMR = 1, 4
	s.writing = version >= 3 && flags&(openForWriting|openForSWMR) != 0
	return c.err
}

func isFieldWidth(n int) bool { return n == 2 || n == 4 || n == 8 }
