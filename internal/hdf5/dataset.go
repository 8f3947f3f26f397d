package hdf5

import (
	"cmp"
	"fmt"
	"slices"

	"jobrunner/internal/dtype"
)

// Dataset is an array in a file. It remembers its chunks and sources, so keep it rather than finding it again.
type Dataset struct {
	*object
	array
	limits    []int  // of the shape
	fillValue []byte // as stored; empty for zero
	filters   []Filter
	layout    Layout
	storage   storage
	filling   Fill
	user      *Dataset // the virtual dataset that this is a source of
}

// storage is one way of laying out elements.
type storage interface {
	// read fills dst, which is not empty. Elements are as stored, except that a virtual dataset's are normalised.
	// If dst has no data, read only checks that the elements are there.
	read(d *Dataset, dst grid) error
}

// Fill says which kinds of absent data read as the fill value instead of failing.
type Fill uint8

// The kinds of absent data. Files that are cut short or damaged always fail.
const (
	FillUnwritten Fill = 1 << iota // instead of an UnwrittenError
	FillUnmapped                   // instead of an UnmappedError
	FillMissing                    // instead of a MissingFileError or NotFoundError for a virtual dataset's source
)

func openDataset(o object, user *Dataset) (*Dataset, error) {
	types, space := o.header.find(datatypeMessage), o.header.find(dataspaceMessage)
	if types == nil || space == nil {
		return nil, o.source.damage(o.address, "the dataset %s lacks a datatype or a dataspace", o.path)
	}
	d := &Dataset{object: &o, user: user}
	d.array = array{owner: &o, name: o.path, datatype: decodeDatatype(types), load: d.readAll}
	d.shape, d.limits = decodeDataspace(space)
	if err := cmp.Or(types.err, space.err, d.decodeFill(), d.decodeFilters()); err != nil {
		return nil, err
	}
	return d, d.decodeLayout()
}

func (d *Dataset) decodeFill() error {
	const hasValue = 0x20
	c, defined := d.header.find(fillMessage), true
	switch {
	case c == nil:
		if c = d.header.find(oldFillMessage); c == nil {
			return nil
		}
	case c.version(1, 3) == 3:
		defined = c.uint(1)&hasValue != 0
	default:
		c.skip(2)
		defined = c.uint(1) != 0
	}
	if defined {
		d.fillValue = c.take(max(c.limit(4), 0))
		c.require(len(d.fillValue) == 0 || len(d.fillValue) == d.datatype.Size, "it is not the size of an element")
	}
	return c.err
}

// Filling is the same dataset, but its reads give the fill value for these kinds of absent data.
func (d *Dataset) Filling(kinds Fill) *Dataset {
	filling := *d
	filling.filling, filling.load = kinds, filling.readAll
	return &filling
}

// FillValue is the fill value as one little-endian element of Type, or nil if the dataset holds no numbers.
func (d *Dataset) FillValue() []byte {
	if d.Type() == dtype.Invalid {
		return nil
	}
	value := make([]byte, d.datatype.width())
	copy(value, d.fillValue)
	d.datatype.normalize(value)
	return value
}

// Read reads a box into the start of dst, in row-major order, as little-endian elements of Type.
func (d *Dataset) Read(start, count []int, dst []byte) error {
	if d.Type() == dtype.Invalid {
		return d.notOfType("numbers")
	}
	box := Box{start, count}
	if err := d.contains(box); err != nil {
		return err
	}
	size := product(box.Len(), d.datatype.width())
	if len(dst) < size {
		return fmt.Errorf("%s: %v elements do not fit in %d bytes", d, count, len(dst))
	}
	return d.read(box, dst[:size])
}

// Check gives the error that Read would give for data that is absent or cut short, without reading any.
func (d *Dataset) Check(start, count []int) error {
	box := Box{start, count}
	if err := d.contains(box); err != nil {
		return err
	}
	return d.read(box, nil)
}

// Vacant reports whether a box is known, without a search, to have none of its elements stored.
func (d *Dataset) Vacant(box Box) bool {
	switch storage := d.storage.(type) {
	case contiguous:
		return d.source.holds(int64(storage), (whole(d.shape).index(box.Start)+1)*d.datatype.Size) != nil
	case *chunked:
		chunks, _ := storage.list() // chunks that the index has lost are as absent as any
		i, _ := searchChunks(chunks, storage.indexOf(box.Start))
		return i == len(chunks) || chunks[i].Index > storage.indexOf(box.last())
	}
	return false
}

func (d *Dataset) contains(box Box) error {
	if !box.fits(d.shape) {
		return fmt.Errorf("%s: %v elements at %v lie outside its shape %v", d, box.Count, box.Start, d.shape)
	}
	return nil
}

// read fills dst with normalised elements, or only checks them if dst is nil.
func (d *Dataset) read(box Box, dst []byte) error {
	if box.Len() == 0 {
		return nil
	}
	if d.layout == Virtual {
		return d.storage.read(d, grid{box, dst, d.datatype.width()})
	}
	if err := d.storage.read(d, grid{box, dst, d.datatype.Size}); err != nil {
		return err
	}
	d.datatype.normalize(dst)
	return nil
}

// readAll checks first, so that a damaged shape costs no memory.
func (d *Dataset) readAll() ([]byte, error) {
	if err := d.read(whole(d.shape), nil); err != nil {
		return nil, err
	}
	values := make([]byte, d.Len()*d.datatype.width())
	return values, d.read(whole(d.shape), values)
}

// unwritten deals with a part of dst that has no storage.
func (d *Dataset) unwritten(dst grid, part Box) error {
	if d.filling&FillUnwritten == 0 {
		return d.unwrittenAt(part.Start)
	}
	if dst.data != nil {
		dst.fill(part, d.fillValue)
	}
	return nil
}

func (d *Dataset) unwrittenAt(position []int) error {
	return &UnwrittenError{d.source.path, d.path, slices.Clone(position)}
}
