package hdf5

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"jobrunner/internal/codec"
)

// Filter is one step that chunks went through when they were written.
type Filter struct {
	ID     int
	Name   string // as stored, or else as registered
	Params []uint32
}

// Filters lists the filters in the order in which the writer applied them.
func (d *Dataset) Filters() []Filter { return d.filters }

func (d *Dataset) decodeFilters() error {
	const maxFilters, firstThirdParty = 32, 256
	c := d.header.find(filterMessage)
	if c == nil {
		return nil
	}
	version, count := c.version(1, 2), c.uint(1)
	c.require(count <= maxFilters, "it has too many filters")
	if version == 1 {
		c.skip(6)
	}
	for range count {
		id, nameSize := c.uint(2), 0
		if version == 1 || id >= firstThirdParty {
			nameSize = c.uint(2)
		}
		c.skip(2) // flags
		params := make([]uint32, c.uint(2))
		name := untilZero(c.take(nameSize))
		for i := range params {
			params[i] = uint32(c.bits(4))
		}
		if version == 1 {
			c.skip(len(params) % 2 * 4)
		}
		d.filters = append(d.filters, Filter{id, cmp.Or(name, codec.FilterName(id)), params})
	}
	return c.err
}

// isFiltered reports whether any filter was applied to a chunk.
func (d *Dataset) isFiltered(chunk Chunk) bool {
	return uint64(^chunk.FilterMask)&(1<<len(d.filters)-1) != 0
}

// decodeChunk reads a chunk and undoes its filters, which must give size bytes.
func (d *Dataset) decodeChunk(chunk Chunk, size int) ([]byte, error) {
	s := d.source
	if size > max(smallChunkBytes, int(chunk.Size)*maxChunkRatio) {
		return nil, s.unsupported("%s: a chunk of %d bytes is said to hold %d, which is over the limit of %d times as many",
			d.path, chunk.Size, size, maxChunkRatio)
	}
	data, err := s.bytes(chunk.Offset, int(chunk.Size))
	if err != nil {
		return nil, err
	}
	for i, filter := range slices.Backward(d.filters) {
		if chunk.FilterMask>>i&1 != 0 {
			continue
		}
		if data, err = codec.DecodeFilter(filter.ID, filter.Params, data, size); errors.Is(err, errors.ErrUnsupported) {
			return nil, s.unsupported("%s: %v", d.path, err)
		} else if err != nil {
			return nil, d.damagedChunk(chunk, err)
		}
	}
	if len(data) != size {
		return nil, d.damagedChunk(chunk, fmt.Errorf("it decodes to %d bytes instead of %d", len(data), size))
	}
	return data, nil
}

func (d *Dataset) damagedChunk(chunk Chunk, cause error) error {
	return d.source.damage(chunk.Offset, "the chunk of %s at %v: %w", d.path, d.ChunkStart(chunk), cause)
}
