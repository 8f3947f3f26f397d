package nxevent

import (
	"sync"

	"jobrunner/internal/dtype"
	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/hdf5"
	"jobrunner/internal/imagefile/raster"
)

// part is one bank's share of a column.
type part struct {
	data  *hdf5.Dataset
	ratio event.Ratio // to the column's unit
}

var same = event.Ratio{Scale: 1, Divisor: 1}

// readPart goes straight to dst, unless the bank's type or unit is not the column's, which is then int64 or float64.
func (r *Reader) readPart(p part, first, n int, t dtype.Type, dst []byte) error {
	stored := p.data.Type()
	if stored == t && p.ratio == same {
		return r.readStored(p.data, first, n, dst)
	}
	scratch := raster.Borrow(n * stored.Size())
	defer scratch.Release()
	if err := r.readStored(p.data, first, n, scratch.Bytes); err != nil {
		return err
	}
	if t == dtype.Int64 {
		dtype.Convert(dtype.View[int64](dst), scratch.Bytes, stored)
		return nil
	}
	values := dtype.View[float64](dst)
	dtype.Convert(values, scratch.Bytes, stored)
	for i, v := range values {
		values[i] = p.ratio.Apply(v)
	}
	return nil
}

func (r *Reader) readStored(data *hdf5.Dataset, first, n int, dst []byte) error {
	switch {
	case data.Layout() == hdf5.Chunked && len(data.Filters()) > 0:
		return r.readFiltered(data, first, n, dst)
	case data.Layout() == hdf5.Chunked && data.Datatype().Native():
		return readUnfiltered(data, first, n, dst)
	}
	return data.Read([]int{first}, []int{n}, dst)
}

// readUnfiltered takes chunks that follow one another in the file with one read.
func readUnfiltered(data *hdf5.Dataset, first, n int, dst []byte) error {
	length, size := data.ChunkShape()[0], data.Type().Size()
	var from, to int64 // the bytes found and not yet read
	flush := func() error {
		_, err := data.Source().ReadAt(dst[:to-from], from)
		dst = dst[to-from:]
		return err
	}
	for at, end := first, first+n; at < end; {
		chunk, err := data.ChunkAt([]int{at})
		if err != nil {
			return err
		}
		if offset := chunk.Offset + int64(at%length*size); offset != to {
			if err := flush(); err != nil {
				return err
			}
			from, to = offset, offset
		}
		count := min(end-at, length-at%length)
		at, to = at+count, to+int64(count*size)
	}
	return flush()
}

// chunkLocks make the readers of neighbouring ranges take turns at the chunk that they share,
// so that the later ones find it unpacked in the file's cache.
type chunkLocks [64]sync.Mutex

func (r *Reader) readFiltered(data *hdf5.Dataset, first, n int, dst []byte) error {
	length, size := data.ChunkShape()[0], data.Type().Size()
	read := func(from, to int, shared bool) error {
		if from == to {
			return nil
		}
		if shared {
			lock := &r.locks[from/length%len(r.locks)]
			lock.Lock()
			defer lock.Unlock()
		}
		return data.Read([]int{from}, []int{to - from}, dst[(from-first)*size:])
	}
	end := first + n
	wholeFrom := min(end, (first+length-1)/length*length)
	wholeTo := max(wholeFrom, end/length*length)
	// The two ends come first, while the neighbours' chunks are still in the cache.
	if err := read(first, wholeFrom, true); err != nil {
		return err
	}
	if err := read(wholeTo, end, true); err != nil {
		return err
	}
	return read(wholeFrom, wholeTo, false)
}
