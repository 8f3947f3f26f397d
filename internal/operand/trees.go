package operand

// Tree is the order in which a block adds up its threads' sums.
type Tree int

// The two trees of neighbours give the same bits as each other.
const (
	Halving          Tree = iota // the upper half is added to the lower
	Neighbours                   // at distance s = 1, 2, 4, ..., by the threads whose index is a multiple of 2s
	PackedNeighbours             // the same, with thread i at work on slot 2si
)

// TreeThreads is the size of a block.
const TreeThreads = 256

// FixedOne is 1 in a fixed-point sum.
const FixedOne = 1 << 16
