package hdf5

import (
	"fmt"
	"strings"
)

// Group is a set of named links.
type Group struct{ object }

// Get finds an object by a path from this group, or from the root of its file if the path starts with "/".
// It follows links. A path that leads nowhere gives a NotFoundError, or a MissingFileError.
func (g *Group) Get(path string) (Object, error) { return new(lookup).walk(g, path) }

// Group is Get for a group.
func (g *Group) Group(path string) (*Group, error) { return asGroup(g.Get(path)) }

// Dataset is Get for a dataset.
func (g *Group) Dataset(path string) (*Dataset, error) { return asDataset(g.Get(path)) }

// lookup is the resolution of one path.
type lookup struct {
	hops int
	user *Dataset
}

func (l *lookup) walk(from *Group, path string) (Object, error) {
	var err error
	if strings.HasPrefix(path, "/") {
		if from, err = from.source.root(l.user); err != nil {
			return nil, err
		}
	}
	var at Object = from
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		group, ok := at.(*Group)
		if !ok {
			return nil, &NotFoundError{at.Source().path, childPath(at, name)}
		}
		if at, err = l.follow(group, name); err != nil {
			return nil, err
		}
	}
	return at, nil
}

func (l *lookup) follow(g *Group, name string) (Object, error) {
	link, found, err := g.link(name)
	if err != nil {
		return nil, err
	}
	path := childPath(g, name)
	if !found {
		return nil, &NotFoundError{g.source.path, path}
	}
	if strings.Count(path, "/") > maxGroupDepth {
		return nil, fmt.Errorf("%s: groups are nested more than %d deep, below %.80s", g.source.path, maxGroupDepth, path)
	}
	if link.Kind == HardLink {
		return g.source.openObject(link.address, path, l.user)
	}
	if l.hops++; l.hops > maxLinkHops {
		return nil, fmt.Errorf("%s: %s: links form a cycle, or a chain of more than %d", g.source.path, path, maxLinkHops)
	}
	switch link.Kind {
	case SoftLink:
		return l.walk(g, link.Target)
	case ExternalLink:
		source, err := g.source.find(link.File, linkPrefix)
		if err != nil {
			return nil, err
		}
		return l.fromRoot(source, link.Target)
	}
	return nil, g.source.unsupported("%s, a user-defined link", path)
}

func (l *lookup) fromRoot(source *Source, path string) (Object, error) {
	root, err := source.root(l.user)
	if err != nil {
		return nil, err
	}
	return l.walk(root, strings.TrimLeft(path, "/"))
}

func childPath(parent Object, name string) string {
	return strings.TrimSuffix(parent.Path(), "/") + "/" + name
}
