package h5write

// nodeChildren is libhdf5's default for chunk indexes. It reads every node at this size, however full.
const nodeChildren = 64

// btree builds a version 1 B-tree from keys in rising order, holding only the last node of each level.
type btree struct {
	out    *output
	levels []*node // leaves first
}

type node struct {
	at, left address
	children int
	entries  []byte // each child's first key, then its address
}

func nodeBytes(keyBytes int) int { return 24 + nodeChildren*(keyBytes+8) + keyBytes }

func (t *btree) insert(level int, key []byte, child address) {
	if level == len(t.levels) {
		t.levels = append(t.levels, &node{at: t.out.reserve(nodeBytes(len(key))), left: undefined})
	}
	n := t.levels[level]
	if n.children == nodeChildren {
		right := t.out.reserve(nodeBytes(len(key)))
		t.write(level, key, right)
		t.insert(level+1, n.entries[:len(key)], n.at)
		*n = node{at: right, left: n.at}
	}
	n.children++
	n.entries = append(n.entries, pack(key, child)...)
}

// write stores a level's last node. endKey lies above all that is in it.
func (t *btree) write(level int, endKey []byte, right address) {
	const ofChunks = 1
	n := t.levels[level]
	data := make([]byte, nodeBytes(len(endKey)))
	copy(data, pack("TREE", []byte{ofChunks, uint8(level)}, uint16(n.children), n.left, right, n.entries, endKey))
	t.out.writeAt(n.at, data)
}

// finish writes the nodes that are still open and returns the root's address.
func (t *btree) finish(endKey []byte) address {
	root := undefined
	for level := 0; level < len(t.levels); level++ { // an insert may add a level
		n := t.levels[level]
		t.write(level, endKey, undefined)
		if level+1 < len(t.levels) {
			t.insert(level+1, n.entries[:len(endKey)], n.at)
		}
		root = n.at
	}
	return root
}
