package hdf5

import (
	"sort"
	"sync"
)

// external is a contiguous block that is spread over raw files.
type external []segment

type segment struct {
	start, end int   // within the block
	offset     int64 // within the file
	open       func() (*Source, error)
}

func decodeExternal(c *cursor, needed int) external {
	s := c.source
	c.version(1, 1)
	c.skip(5)
	count, heapAddress := c.uint(2), c.address()
	names, err := s.readLocalHeap(heapAddress)
	c.adopt(err)
	var segments external
	start := 0
	for ; count > 0 && c.err == nil && start < needed; count-- {
		name, offset, size := names.text(c, c.length()), c.length(), c.limit(s.lengthSize)
		if size == unlimited {
			size = needed
		}
		open := sync.OnceValues(func() (*Source, error) { return s.find(name, storagePrefix) })
		segments = append(segments, segment{start, start + size, int64(offset), open})
		start += size
	}
	c.require(start >= needed, "the files are smaller than the dataset")
	return segments
}

func (e external) read(d *Dataset, dst grid) error {
	all := whole(d.shape)
	if dst.data != nil {
		return readPart(e, 0, all, dst, dst.Box)
	}
	return e.each(all.index(dst.Start)*dst.width, (all.index(dst.last())+1)*dst.width, func(s *Source, offset int64, from, to int) error {
		return s.holds(offset, to-from)
	})
}

// ReadAt reads from the block.
func (e external) ReadAt(p []byte, at int64) (int, error) {
	done := 0
	err := e.each(int(at), int(at)+len(p), func(s *Source, offset int64, from, to int) error {
		n, err := s.ReadAt(p[done:][:to-from], offset)
		done += n
		return err
	})
	return done, err
}

// each visits the files that hold a range of the block, with the offset in each and its share of the range.
func (e external) each(start, end int, visit func(s *Source, offset int64, from, to int) error) error {
	for i := sort.Search(len(e), func(i int) bool { return e[i].end > start }); i < len(e) && e[i].start < end; i++ {
		source, err := e[i].open()
		if err != nil {
			return err
		}
		from := max(start, e[i].start)
		if err := visit(source, e[i].offset+int64(from-e[i].start), from, min(end, e[i].end)); err != nil {
			return err
		}
	}
	return nil
}
