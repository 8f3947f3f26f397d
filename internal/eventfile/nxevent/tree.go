package nxevent

import (
	"errors"
	"path"

	"jobrunner/internal/hdf5"
)

// node is a group, and the way by which it was reached.
type node struct {
	*hdf5.Group
	at     string // the path through links
	class  string
	parent *node
}

func (n node) name() string { return path.Base(n.at) }

// walk lists the groups below top, each once, nearest first. It looks inside those that enter accepts.
// A link to a missing file is an error if strict is set, and other links that lead nowhere never are.
func walk(top *hdf5.Group, enter func(node) bool, strict bool) ([]node, error) {
	var found []node
	level, seen := []node{{Group: top, at: top.Path()}}, map[hdf5.ID]bool{top.ID(): true}
	for len(level) > 0 {
		var next []node
		for _, parent := range level {
			children, err := parent.children(strict)
			if err != nil {
				return nil, err
			}
			for _, child := range children {
				if seen[child.ID()] {
					continue
				}
				seen[child.ID()], found = true, append(found, child)
				if enter(child) {
					next = append(next, child)
				}
			}
		}
		level = next
	}
	return found, nil
}

func (n node) children(strict bool) ([]node, error) {
	links, err := n.Links()
	if err != nil {
		return nil, err
	}
	var children []node
	for _, link := range links {
		object, err := n.Get(link.Name)
		_, missing := errors.AsType[*hdf5.MissingFileError](err)
		if hdf5.IsNotFound(err) || missing && !strict || errors.Is(err, errors.ErrUnsupported) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if group, ok := object.(*hdf5.Group); ok {
			class, err := group.Text("NX_class")
			if err != nil {
				return nil, err
			}
			children = append(children, node{group, path.Join(n.at, link.Name), class, &n})
		}
	}
	return children, nil
}

// field finds the first of a group's datasets that goes by one of these names. It is nil if there is none.
func field(g *hdf5.Group, names ...string) (*hdf5.Dataset, error) {
	for _, name := range names {
		object, err := g.Get(name)
		if err != nil && !hdf5.IsNotFound(err) {
			return nil, err
		}
		if data, ok := object.(*hdf5.Dataset); ok && err == nil {
			return data, nil
		}
	}
	return nil, nil
}

// text reads a field that holds a string, or gives "".
func text(g *hdf5.Group, name string) (string, error) {
	data, err := field(g, name)
	if data == nil || data.Len() == 0 || data.Datatype().Class != hdf5.String {
		return "", err
	}
	values, err := data.Strings()
	if err != nil {
		return "", err
	}
	return values[0], nil
}
