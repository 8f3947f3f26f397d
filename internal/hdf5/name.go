package hdf5

import (
	"cmp"
	"slices"

	"jobrunner/internal/hdf5/lookup3"
)

// maxSearches is the number of links of one file that are looked up singly. After that, listing a group pays.
const maxSearches = 32

// link finds one member. A file may hold a job in each of thousands of entries, so that must not take a list of them all.
func (g *Group) link(name string) (link Link, found bool, err error) {
	if _, listed := g.source.links.Load(g.address); !listed && g.isLarge() && g.source.searches.Add(1) <= maxSearches {
		near, _ := g.readLinks(name) // listing the group reports any error
		if i := slices.IndexFunc(near, func(l Link) bool { return l.Name == name }); i >= 0 {
			return near[i], true, nil
		}
	}
	links, err := g.Links()
	i, found := slices.BinarySearchFunc(links, name, func(l Link, name string) int { return cmp.Compare(l.Name, name) })
	if !found {
		return Link{}, false, err
	}
	return links[i], true, nil
}

// isLarge reports whether the group's tree has branches.
func (g *Group) isLarge() bool {
	s := g.source
	if table := g.header.find(symbolTableMessage); table != nil {
		node := s.at(table.address(), 6, "B-tree node")
		node.skip(5)
		return node.uint(1) > 0
	}
	_, tree := denseStorage(g.header.find(linkInfoMessage), linkOrderSize)
	if tree == undefined {
		return false
	}
	header := s.at(tree, 14, "B-tree header")
	header.skip(12)
	return header.uint(2) > 0
}

// A keyOrder tells whether a key of a tree, at the cursor, comes before (-1) or after (1) what is sought.
// A walk with a nil order visits everything.
type keyOrder func(key cursor) int

func (order keyOrder) of(key *cursor) int {
	if order == nil {
		return 0
	}
	return order(*key)
}

// byName is the order of an old-style group.
func byName(name string, names localHeap) keyOrder {
	if name == "" {
		return nil
	}
	return func(key cursor) int { return cmp.Compare(names.text(&key, key.length()), name) }
}

// byHash is the order of a new-style group.
func byHash(name string) keyOrder {
	if name == "" {
		return nil
	}
	hash := uint64(lookup3.Sum([]byte(name)))
	return func(key cursor) int { return cmp.Compare(key.bits(4), hash) }
}
