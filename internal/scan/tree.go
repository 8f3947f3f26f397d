package scan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/maruel/natural"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5"
)

// A node is an object under the path by which it was reached, or the reason why that path leads nowhere.
type node struct {
	path   string
	object hdf5.Object
	err    error
	linked bool // the name exists, whether or not its target does
}

func rootOf(file *hdf5.File) node { return node{path: "/", object: file.Root(), linked: true} }

func (n node) name() string { return path.Base(n.path) }

func (n node) String() string { return n.path }

func (n node) group() *hdf5.Group {
	group, _ := n.object.(*hdf5.Group)
	return group
}

func (n node) dataset() *hdf5.Dataset {
	dataset, _ := n.object.(*hdf5.Dataset)
	return dataset
}

// broken reports whether the node should exist, but cannot be read.
func (n node) broken() bool { return n.err != nil && (n.linked || !hdf5.IsNotFound(n.err)) }

// at follows a relative path.
func (n node) at(relative string) node {
	for _, name := range strings.Split(relative, "/") {
		if name != "" && name != "." {
			n = n.child(name)
		}
	}
	return n
}

func (n node) child(name string) node {
	child := node{path: path.Join(n.path, name), err: n.err, linked: n.broken()}
	if n.group() == nil {
		child.err = cmp.Or(n.err, error(&hdf5.NotFoundError{File: "the file", Path: child.path}))
		return child
	}
	object, err := n.group().Get(name)
	if err == nil {
		child.object, child.linked = object, true
		return child
	}
	links, _ := n.group().Links() // Get has met any error already
	_, child.linked = slices.BinarySearchFunc(links, name, func(l hdf5.Link, name string) int { return strings.Compare(l.Name, name) })
	child.err = err
	return child
}

// first is the first of the paths that exists or is broken.
func (n node) first(paths ...string) (found node) {
	for _, relative := range paths {
		if found = n.at(relative); found.object != nil || found.broken() {
			break
		}
	}
	return found
}

// names lists a group's members in natural order.
func (n node) names() ([]string, error) {
	if n.group() == nil {
		return nil, nil
	}
	links, err := n.group().Links()
	names := make([]string, len(links))
	for i, link := range links {
		names[i] = link.Name
	}
	slices.SortFunc(names, natural.Compare)
	return names, err
}

// children follows each of a group's links. If they cannot be listed, a broken node stands for them.
func (n node) children() []node {
	names, err := n.names()
	if err != nil {
		return []node{{path: n.path, err: err, linked: true}}
	}
	children := make([]node, len(names))
	for i, name := range names {
		children[i] = n.child(name)
	}
	return children
}

// walk visits every name below n, and enters each group once.
func (n node) walk(visit func(parent, child node)) {
	seen := map[hdf5.ID]bool{}
	var enter func(node)
	enter = func(parent node) {
		if parent.group() == nil || seen[parent.object.ID()] {
			return
		}
		seen[parent.object.ID()] = true
		for _, child := range parent.children() {
			visit(parent, child)
			enter(child)
		}
	}
	enter(n)
}

// attribute is the text of an attribute. Attributes are hints, so one that cannot be read counts as absent.
func (n node) attribute(name string) string {
	if n.object == nil {
		return ""
	}
	text, _ := n.object.Text(name)
	return strings.TrimSpace(text)
}

func (n node) rawAttribute(name string) *hdf5.Attribute {
	if n.object == nil {
		return nil
	}
	attribute, _ := n.object.Attribute(name)
	return attribute
}

func (n node) numericAttribute(name string) (float64, bool) {
	if attribute := n.rawAttribute(name); attribute != nil && attribute.Len() == 1 {
		if values, err := attribute.Float64s(); err == nil {
			return values[0], true
		}
	}
	return 0, false
}

func (n node) is(class string) bool { return n.group() != nil && n.attribute("NX_class") == class }

func (n node) members(class string) []node {
	return slices.DeleteFunc(n.children(), func(child node) bool { return !child.is(class) })
}

func (n node) unit() string { return cmp.Or(n.attribute("units"), n.attribute("unit")) }

// numeric reports whether the node is a dataset of numbers.
func (n node) numeric() bool { return n.dataset() != nil && n.dataset().Type() != dtype.Invalid }

// number is the value of a dataset whose numbers are all the same. It is an error only for it to be unreadable.
func (n node) number() (value float64, ok bool, err error) {
	values, err := n.numbers()
	if len(values) == 0 {
		return 0, false, err
	}
	return values[0], slices.Min(values) == slices.Max(values), nil
}

// numbers are the values of a dataset, if it has any.
func (n node) numbers() ([]float64, error) {
	if n.broken() {
		return nil, n.err
	}
	if n.dataset() != nil && !n.numeric() && n.dataset().Len() == 1 { // some writers store every field as text
		if value, err := strconv.ParseFloat(strings.TrimSpace(strings.Join(n.texts(), "")), 64); err == nil {
			return []float64{value}, nil
		}
	}
	if !n.numeric() || n.dataset().Len() == 0 || n.dataset().Len() > maxFrames {
		return nil, nil
	}
	values, err := n.dataset().Float64s()
	if is[*hdf5.UnwrittenError](err) { // writers create fields that they never fill
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return values, nil
}

// texts are the strings of a dataset that only describes, and so may be unreadable.
func (n node) texts() []string {
	if n.dataset() == nil {
		return nil
	}
	texts, _ := n.dataset().Strings()
	return texts
}

func (n node) text() string { return strings.Join(n.texts(), " ") }

// requireDataset says why a path that the user gave is not a dataset, and what lies near it.
func (n node) requireDataset(root node) error {
	if n.dataset() != nil || n.broken() {
		return n.err
	}
	problem, nearest := "is a group, not a dataset", n
	for nearest.group() == nil {
		problem, nearest = "does not exist", root.at(path.Dir(nearest.path))
	}
	names, _ := nearest.names()
	return fmt.Errorf("%s in %s %s; %s holds: %s", n, root.object.Source().Path(), problem, nearest, list(names))
}
