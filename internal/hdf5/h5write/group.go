package h5write

import (
	"maps"
	"path"
	"slices"
	"strings"
)

const hardLink, softLink, externalLink = 0, 1, 64

// Group is a group. Its methods take paths relative to it, and create the groups on the way that do not exist yet.
type Group struct {
	Object
	links map[string]link
}

// A link has an object if it is hard, and a group too if that object is one. Other links have a target.
type link struct {
	kind   uint8
	object *Object
	group  *Group
	target string
}

func newGroup(out *output) *Group {
	g := &Group{Object: Object{out: out}, links: map[string]link{}}
	g.complete = g.addLinks
	return g
}

// Subgroup is the group at a path.
func (g *Group) Subgroup(at string) *Group {
	for name := range strings.SplitSeq(at, "/") {
		if name == "" {
			continue
		}
		child := g.links[name].group
		if child == nil {
			child = newGroup(g.out)
			g.link(name, link{kind: hardLink, object: &child.Object, group: child})
		}
		g = child
	}
	return g
}

// SoftLink makes a path stand for another in this file.
func (g *Group) SoftLink(at, target string) {
	g.link(at, link{kind: softLink, target: target})
}

// ExternalLink makes a path stand for one in another file, which is usually named relative to this one.
func (g *Group) ExternalLink(at, file, target string) {
	g.link(at, link{kind: externalLink, target: "\x00" + file + "\x00" + target + "\x00"})
}

// Dataset writes a contiguous dataset. The value is an [Array], a [FixedString], or one or a slice of strings
// (stored as UTF-8 of variable length), ints (stored as int64) or numbers of a type that dtype names.
func (g *Group) Dataset(at string, value any) *Object {
	v := g.out.encode(at, value)
	dataset := g.newDataset(at)
	dataset.describe(v.datatype, dataspace(v.shape, false), nil)
	start := undefined
	if len(v.data) > 0 {
		start = g.out.append(v.data)
	}
	const version, contiguous = 3, 1
	dataset.add(layoutMessage, []byte{version, contiguous}, start, uint64(len(v.data)))
	return dataset
}

func (g *Group) newDataset(at string) *Object {
	dataset := &Object{out: g.out}
	g.link(at, link{kind: hardLink, object: dataset})
	return dataset
}

func (g *Group) link(at string, l link) {
	folder, name := path.Split(at)
	parent := g.Subgroup(folder)
	if _, taken := parent.links[name]; taken || name == "" || name == "." {
		g.out.failf("the name %q is empty or used twice", at)
	}
	parent.links[name] = l
}

// addLinks writes everything below the group, since a link needs its object's address.
func (g *Group) addLinks() {
	const version, flags = 1, 0x19 // a type, a character set and a 2-byte name length follow
	g.add(linkInfoMessage, inHeader)
	g.add(groupInfoMessage, uint16(0))
	for _, name := range slices.Sorted(maps.Keys(g.links)) {
		l := g.links[name]
		target := pack(uint16(len(l.target)), l.target)
		if l.kind == hardLink {
			target = pack(l.object.finish())
		}
		g.add(linkMessage, []byte{version, flags, l.kind, utf8}, uint16(len(name)), name, target)
	}
}
