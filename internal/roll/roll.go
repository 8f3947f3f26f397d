// Package roll remembers many names in little memory.
package roll

import (
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// Roll is a set of names, as hashes of 8 bytes each. The zero value has none.
type Roll struct{ sorted []uint64 }

// Of is the roll of some names.
func Of(names iter.Seq[string]) Roll {
	var hashes []uint64
	for name := range names {
		hashes = append(hashes, xxh3.HashString(name))
	}
	return ofHashes(hashes)
}

func ofHashes(hashes []uint64) Roll {
	slices.Sort(hashes)
	return Roll{slices.Clone(slices.Compact(hashes))}
}

// Len is the number of names.
func (r *Roll) Len() int { return len(r.sorted) }

// Has reports whether a name is on the roll.
func (r *Roll) Has(name string) bool {
	_, found := slices.BinarySearch(r.sorted, xxh3.HashString(name))
	return found
}

// Add puts a name on the roll. For many names, Of and Join are faster.
func (r *Roll) Add(name string) {
	hash := xxh3.HashString(name)
	if i, found := slices.BinarySearch(r.sorted, hash); !found {
		r.sorted = slices.Insert(r.sorted, i, hash)
	}
}

// Remove takes a name off the roll.
func (r *Roll) Remove(name string) {
	if i, found := slices.BinarySearch(r.sorted, xxh3.HashString(name)); found {
		r.sorted = slices.Delete(r.sorted, i, i+1)
	}
}

// Join adds the names of another roll.
func (r *Roll) Join(other Roll) { *r = ofHashes(slices.Concat(r.sorted, other.sorted)) }
