package hdf5

import (
	"cmp"
	"slices"
)

// LinkKind tells how a link names its target.
type LinkKind uint8

// The kinds of link, with their numbers in the format. Any other is user-defined.
const (
	HardLink     LinkKind = 0
	SoftLink     LinkKind = 1
	ExternalLink LinkKind = 64
)

// Link is a member of a group.
type Link struct {
	Name   string
	Kind   LinkKind
	File   string // of an external link, as stored
	Target string // the path that a soft or external link holds

	address int64
}

// Links lists the group's members in byte order of their names, without following any.
func (g *Group) Links() ([]Link, error) {
	if links, ok := g.source.links.Load(g.address); ok {
		return links.([]Link), nil
	}
	links, err := g.readLinks("")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Compare(a.Name, b.Name) })
	g.source.links.Store(g.address, links)
	return links, nil
}

// readLinks reads at least the link of this name, or all if it is empty.
func (g *Group) readLinks(name string) ([]Link, error) {
	if g.header.find(symbolTableMessage) != nil {
		return g.readSymbolTable(name)
	}
	return g.readLinkMessages(name)
}

// linkOrderSize is the width of the counter that numbers links in order of creation.
const linkOrderSize = 8

func (g *Group) readLinkMessages(name string) ([]Link, error) {
	var links []Link
	add := func(c *cursor) error {
		links = append(links, decodeLink(c))
		return c.err
	}
	for _, m := range g.header {
		if m.kind == linkMessage {
			if err := add(m.open()); err != nil {
				return nil, err
			}
		}
	}
	err := walkDense(g.header.find(linkInfoMessage), linkOrderSize, byHash(name), func(heap *fractalHeap, record *cursor) {
		record.skip(4) // the name's hash
		record.adopt(add(heap.object(record, "link")))
	})
	return links, err
}

func decodeLink(c *cursor) Link {
	const hasOrder, hasKind, hasCharset = 0x04, 0x08, 0x10
	c.version(1, 1)
	flags := c.uint(1)
	link := Link{Kind: LinkKind(c.uint(sizeIf(flags&hasKind, 1)))}
	c.skip(sizeIf(flags&hasOrder, 8) + sizeIf(flags&hasCharset, 1))
	link.Name = string(c.take(c.uint(1 << (flags & 3))))
	switch link.Kind {
	case HardLink:
		link.address = c.address()
	case SoftLink:
		link.Target = string(c.take(c.uint(2)))
	case ExternalLink:
		c.skip(3) // length, version and flags
		link.File, link.Target = c.text(), c.text()
	}
	return link
}

func (g *Group) readSymbolTable(name string) ([]Link, error) {
	s, c := g.source, g.header.find(symbolTableMessage)
	tree, heapAddress := c.address(), c.address()
	if c.err != nil {
		return nil, c.err
	}
	names, err := s.readLocalHeap(heapAddress)
	if err != nil {
		return nil, err
	}
	var links []Link
	seen := visits{}
	err = s.walkTree1(tree, groupTree, s.lengthSize, byName(name, names), func(entry *cursor) {
		entry.skip(s.lengthSize)
		node := s.signed(entry.address(), 3, "symbol table node", "SNOD", 1)
		node.skip(1)
		if symbols := node.uint(2); seen.enter(node) {
			node = s.at(node.offset+8, symbols*(s.lengthSize+s.addressSize+24), node.what)
		}
		for node.left() > 0 {
			links = append(links, decodeSymbol(node, names))
		}
		entry.adopt(node.err)
	})
	return links, err
}

func decodeSymbol(c *cursor, names localHeap) Link {
	const cachesSoftLink = 2
	link := Link{Name: names.text(c, c.length()), address: c.address()}
	cached := c.uint(4)
	c.skip(4)
	if target := c.uint(4); cached == cachesSoftLink {
		link.Kind, link.Target = SoftLink, names.text(c, target)
	}
	c.skip(12)
	return link
}
