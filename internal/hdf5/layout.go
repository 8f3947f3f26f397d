package hdf5

// Layout is how a dataset's elements are stored.
type Layout uint8

// The layouts. The first four have these numbers in the format.
const (
	Compact    Layout = iota // in the object's header
	Contiguous               // in one block
	Chunked                  // in equal boxes, which may be compressed
	Virtual                  // in other datasets
	External                 // in raw files
)

func (l Layout) String() string {
	return [...]string{"compact", "contiguous", "chunked", "virtual", "external"}[l]
}

// Layout is how the elements are stored.
func (d *Dataset) Layout() Layout { return d.layout }

func (d *Dataset) decodeLayout() error {
	c := d.header.find(layoutMessage)
	version := c.version(1, 5)
	if version < 3 {
		d.decodeOldLayout(c)
		return c.err
	}
	switch d.layout = Layout(c.uint(1)); d.layout {
	case Compact:
		d.useCompact(c, c.take(c.uint(2)))
	case Contiguous:
		address, size := c.address(), c.length()
		c.require(size >= d.storedBytes(), "the storage is smaller than the dataset")
		d.useContiguous(c, address)
	case Chunked:
		if version == 3 {
			axes, address := c.uint(1), c.address()
			d.useChunks(c, axes, 4).address = address
		} else {
			flags, axes, width := c.uint(1), c.uint(1), c.uint(1)
			d.useChunks(c, axes, width).decodeIndex(c, flags)
		}
	case Virtual:
		d.useMappings(c)
	default:
		c.fail("class %d is unknown", d.layout)
	}
	return c.err
}

func (d *Dataset) decodeOldLayout(c *cursor) {
	axes := c.uint(1)
	d.layout = Layout(c.uint(1))
	c.skip(5)
	switch d.layout {
	case Compact:
		c.skip(4 * axes)
		d.useCompact(c, c.take(c.uint(4)))
	case Contiguous:
		d.useContiguous(c, c.address())
	case Chunked:
		address := c.address()
		d.useChunks(c, axes, 4).address = address
	default:
		c.fail("class %d is unknown", d.layout)
	}
}

func (d *Dataset) storedBytes() int { return product(d.Len(), d.datatype.Size) }

type compact []byte

func (d *Dataset) useCompact(c *cursor, data []byte) {
	c.require(len(data) >= d.storedBytes(), "the storage is smaller than the dataset")
	d.storage = compact(data)
}

func (data compact) read(d *Dataset, dst grid) error {
	if dst.data != nil {
		dst.copyFrom(grid{whole(d.shape), data, dst.width}, dst.Box)
	}
	return nil
}
