// Package yamldoc reads YAML into a plain tree whose nodes remember where they were written,
// and collects the mistakes found in such a tree.
package yamldoc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Kind is the shape of a node.
type Kind int

// The shapes. Dates and other YAML types are text.
const (
	Null Kind = iota
	Bool
	Number
	Text
	List
	Map
	Unknown // stands for a value that is not known yet, or whose mistake is already reported
)

// Pos is where something was written. File may name a command-line flag, which has no lines.
type Pos struct {
	File         string
	Line, Column int
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Node is one value, with aliases and merges already expanded. Nodes are shared, so only a fresh copy is ever changed.
type Node struct {
	Kind    Kind
	Text    string // a scalar as it was spelt
	Items   []*Node
	Entries []Entry
	Pos     Pos
	Dir     string // the folder from which a relative path in this node starts
	// Template is the spelling of a scalar that differs from job to job, before its variables were filled in.
	Template string
}

// Entry is a key of a map and its value.
type Entry struct {
	Key   string
	Pos   Pos
	Value *Node
}

// Get returns the value under key, or nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Entries[i].Value
	}
	return nil
}

// With returns a copy of a map in which e replaces the entry with its key, or comes last.
func (n *Node) With(e Entry) *Node {
	out := *n
	out.Entries = slices.Clone(n.Entries)
	if i := n.index(e.Key); i >= 0 {
		out.Entries[i] = e
	} else {
		out.Entries = append(out.Entries, e)
	}
	return &out
}

// Without returns a copy of a map that lacks the keys.
func (n *Node) Without(keys ...string) *Node {
	out := *n
	out.Entries = slices.DeleteFunc(slices.Clone(n.Entries), func(e Entry) bool { return slices.Contains(keys, e.Key) })
	return &out
}

func (n *Node) index(key string) int {
	return slices.IndexFunc(n.Entries, func(e Entry) bool { return e.Key == key })
}

// IsScalar reports whether the node has a spelling that can serve as text.
func (n *Node) IsScalar() bool { return n.Kind == Bool || n.Kind == Number || n.Kind == Text }

// String describes the node for a message.
func (n *Node) String() string {
	switch n.Kind {
	case Null:
		return "an empty value"
	case Text:
		return strconv.Quote(n.Text)
	case List:
		return fmt.Sprintf("a list of %d", len(n.Items))
	case Map:
		return "a map"
	default:
		return n.Text
	}
}

// IsExplicitNull tells null and ~, which unset a field on purpose, from a value that was forgotten.
func (n *Node) IsExplicitNull() bool { return n.Kind == Null && n.Text != "" }

// MapChildren returns a copy of the node in which f has replaced each item or value.
func (n *Node) MapChildren(f func(*Node) *Node) *Node {
	out := *n
	out.Items, out.Entries = slices.Clone(n.Items), slices.Clone(n.Entries)
	for i, item := range n.Items {
		out.Items[i] = f(item)
	}
	for i, e := range n.Entries {
		out.Entries[i].Value = f(e.Value)
	}
	return &out
}

// At returns a copy of the tree in which everything lies at pos.
func (n *Node) At(pos Pos) *Node {
	out := n.MapChildren(func(child *Node) *Node { return child.At(pos) })
	out.Pos = pos
	for i := range out.Entries {
		out.Entries[i].Pos = pos
	}
	return out
}

// Path is the node's text as an absolute path. Links are not resolved.
func (n *Node) Path() string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(n.Text, "~/") {
		return filepath.Join(home, n.Text[2:])
	}
	if filepath.IsAbs(n.Text) {
		return filepath.Clean(n.Text)
	}
	return filepath.Join(n.Dir, n.Text)
}

// Walk visits the node and everything in it, in reading order.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, item := range n.Items {
		item.Walk(visit)
	}
	for _, e := range n.Entries {
		e.Value.Walk(visit)
	}
}
