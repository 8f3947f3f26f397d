package hdf5

import "cmp"

// Both walks go on past a node that cannot be read, and return the first error:
// a file that is cut short still yields the chunks that it has.

// The kinds of version 1 B-tree.
const (
	groupTree = 0
	chunkTree = 1
)

// tree1 is a walk over a version 1 B-tree.
type tree1 struct {
	source        *Source
	kind, keySize int
	order         keyOrder
	visit         func(entry *cursor) // reads a key and the address after it
	seen          visits
}

func (s *Source) walkTree1(address int64, kind, keySize int, order keyOrder, visit func(entry *cursor)) error {
	return tree1{s, kind, keySize, order, visit, visits{}}.node(address, unlimited)
}

func (t tree1) node(address int64, wantLevel int) error {
	s := t.source
	c := s.at(address, 8, "B-tree node")
	c.signature("TREE")
	kind, level, entries := c.uint(1), c.uint(1), c.uint(2)
	c.require(kind == t.kind && (level == wantLevel || wantLevel == unlimited), "it is of the wrong kind or level")
	if !t.seen.enter(c) {
		return c.err
	}
	c = s.at(address+int64(8+2*s.addressSize), entries*(t.keySize+s.addressSize), c.what)
	var first error
	for c.left() > 0 {
		next, entrySize := *c, t.keySize+s.addressSize
		next.next += entrySize
		if t.order.of(c) > 0 || next.left() > 0 && t.order.of(&next) < 0 {
			c.skip(entrySize)
			continue
		}
		if level == 0 {
			t.visit(c)
			continue
		}
		c.skip(t.keySize)
		if child := c.address(); c.err == nil {
			first = cmp.Or(first, t.node(child, level-1))
		}
	}
	return cmp.Or(first, c.err)
}

// tree2 is a walk over a version 2 B-tree.
type tree2 struct {
	source     *Source
	recordSize int
	countSize  int   // of a child's number of records
	totalSizes []int // of the number of records in and below a node, by its depth
	order      keyOrder
	visit      func(record *cursor)
	seen       visits
}

func (s *Source) walkTree2(address int64, order keyOrder, visit func(record *cursor)) error {
	c := s.summed(address, 13+s.addressSize+s.lengthSize, "B-tree header", "BTHD")
	c.skip(1)
	nodeSize, recordSize, depth := c.uint(4), c.uint(2), c.uint(2)
	c.skip(2)
	root, records := c.address(), c.uint(2)
	room := nodeSize - (prefixBytes + 1 + checksumBytes)
	if !c.require(recordSize > 0 && room >= recordSize && depth < 64, "its sizes are impossible") || root == undefined {
		return c.err
	}
	total := room / recordSize
	t := tree2{s, recordSize, bytesToHold(total), []int{0}, order, visit, visits{}}
	for d := 1; d <= depth; d++ {
		most := max(room-t.pointerSize(d), 0) / (recordSize + t.pointerSize(d))
		total = product(most+1, total) + most
		t.totalSizes = append(t.totalSizes, bytesToHold(total))
	}
	return t.node(root, records, depth)
}

func (t tree2) pointerSize(depth int) int {
	return t.source.addressSize + t.countSize + t.totalSizes[depth-1]
}

func (t tree2) node(address int64, records, depth int) error {
	size, signature := 1+records*t.recordSize, "BTLF"
	if depth > 0 {
		size, signature = size+(records+1)*t.pointerSize(depth), "BTIN"
	}
	c := t.source.summed(address, size, "B-tree node", signature)
	c.skip(1)
	if !t.seen.enter(c) {
		return c.err
	}
	var first error
	var record cursor
	from, to := 0, records // the children that may hold what is sought
	for i := range records {
		record = *c.part(t.recordSize, "B-tree record")
		switch t.order.of(&record) {
		case -1:
			from = i + 1
		case 1:
			to = min(to, i)
		default:
			t.visit(&record)
			first = cmp.Or(first, record.err)
		}
	}
	for i := 0; c.left() > 0; i++ {
		child, childRecords := c.address(), c.uint(t.countSize)
		if c.skip(t.totalSizes[depth-1]); c.err == nil && from <= i && i <= to {
			first = cmp.Or(first, t.node(child, childRecords, depth-1))
		}
	}
	return cmp.Or(first, c.err)
}
