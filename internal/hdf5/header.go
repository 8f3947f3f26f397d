package hdf5

// The types of header message.
const (
	dataspaceMessage     = 0x01
	linkInfoMessage      = 0x02
	datatypeMessage      = 0x03
	oldFillMessage       = 0x04
	fillMessage          = 0x05
	linkMessage          = 0x06
	externalMessage      = 0x07
	layoutMessage        = 0x08
	filterMessage        = 0x0b
	attributeMessage     = 0x0c
	sharedTableMessage   = 0x0f
	continuationMessage  = 0x10
	symbolTableMessage   = 0x11
	attributeInfoMessage = 0x15
	lastKnownMessage     = 0x18
)

// The flags of a header message.
const (
	sharedFlag    = 0x02
	essentialFlag = 0x80
)

var messageNames = map[int]string{
	dataspaceMessage: "dataspace", linkInfoMessage: "link information", datatypeMessage: "datatype",
	oldFillMessage: "fill value", fillMessage: "fill value", linkMessage: "link", externalMessage: "external file list",
	layoutMessage: "data layout", filterMessage: "filter pipeline", attributeMessage: "attribute",
	sharedTableMessage: "shared message table", continuationMessage: "header continuation",
	symbolTableMessage: "symbol table", attributeInfoMessage: "attribute information",
}

type message struct {
	kind   int
	shared bool // the body only says where the message is
	body   cursor
}

// open returns a new cursor on the message's content.
func (m message) open() *cursor {
	if m.shared {
		return followShared(&m.body, m.kind)
	}
	return &m.body
}

// header is an object's messages.
type header []message

// find opens the first message of a kind, or returns nil.
func (h header) find(kind int) *cursor {
	for _, m := range h {
		if m.kind == kind {
			return m.open()
		}
	}
	return nil
}

// headerFormat is how the blocks of one header are laid out.
type headerFormat struct {
	old                  bool
	kindSize, spareBytes int // of each message
}

func (s *Source) readHeader(address int64) (header, error) {
	first, format := s.firstHeaderBlock(address)
	var h header
	seen := visits{}
	for blocks := []*cursor{first}; len(blocks) > 0; blocks = blocks[1:] {
		c := blocks[0]
		seen.enter(c)
		for c.left() >= format.kindSize+3+format.spareBytes {
			kind, size, flags := c.uint(format.kindSize), c.uint(2), c.uint(1)
			c.skip(format.spareBytes)
			body := c.part(size, messageNames[kind])
			switch {
			case kind == continuationMessage:
				blocks = append(blocks, format.continuation(body))
			case kind > lastKnownMessage && flags&essentialFlag != 0:
				c.adopt(s.unsupported("an object with a header message of type %d", kind))
			case body.what != "":
				h = append(h, message{kind, flags&sharedFlag != 0, *body})
			}
		}
		if c.err != nil {
			return nil, c.err
		}
	}
	return h, nil
}

// firstHeaderBlock returns a cursor at the first message.
func (s *Source) firstHeaderBlock(address int64) (*cursor, headerFormat) {
	const what = "object header"
	c := s.at(address, 6, what)
	if c.err != nil || c.data[0] == 1 {
		c = s.at(address, 16, what)
		c.skip(8)
		size := c.uint(4)
		if c.err == nil {
			c = s.at(address+16, size, what)
		}
		return c, headerFormat{old: true, kindSize: 2, spareBytes: 3}
	}
	c.signature("OHDR")
	c.version(2, 2)
	flags := c.uint(1)
	if c.err != nil {
		return c, headerFormat{}
	}
	const hasOrder, hasPhases, hasTimes = 0x04, 0x10, 0x20
	prefix, width := 6+sizeIf(flags&hasPhases, 4)+sizeIf(flags&hasTimes, 16), 1<<(flags&3)
	c = s.at(address+int64(prefix), width, what)
	if size := c.uint(width); c.err == nil {
		c = s.at(address, prefix+width+size+checksumBytes, what)
		c.verify()
		c.skip(prefix + width)
	}
	return c, headerFormat{kindSize: 1, spareBytes: sizeIf(flags&hasOrder, 2)}
}

func (f headerFormat) continuation(pointer *cursor) *cursor {
	address, size := pointer.address(), pointer.length()
	if pointer.err != nil {
		return pointer
	}
	c := pointer.source.at(address, size, pointer.what)
	if !f.old {
		c.signature("OCHK")
		c.verify()
	}
	return c
}

// sizeIf is the size of a field that is present when a flag is set.
func sizeIf(flag, size int) int {
	if flag == 0 {
		return 0
	}
	return size
}
