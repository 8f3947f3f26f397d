// Package lookout notices changes to files and folders by polling, since NFS and GPFS send no notice of what other
// machines write. A poll costs the same however many paths are known.
package lookout

import (
	"cmp"
	"slices"
)

// share is how many of the latest paths every poll looks at. It takes as many of the others, in turn.
const share = 256

// rota keeps a value for each path, and says whose turn it is.
type rota[T any] struct {
	posts  map[string]*post[T]
	order  []*post[T] // the latest to have changed first
	sorted bool
	turn   int
}

type post[T any] struct {
	path    string
	changed int64 // in nanoseconds since 1970
	value   T
}

func (r *rota[T]) set(path string, changed int64, value T) {
	p := r.posts[path]
	if p == nil {
		if r.posts == nil {
			r.posts = map[string]*post[T]{}
		}
		p = &post[T]{path: path}
		r.posts[path], r.order = p, append(r.order, p)
	}
	p.changed, p.value, r.sorted = changed, value, false
}

// due gives the posts for one poll.
func (r *rota[T]) due() []*post[T] {
	if len(r.order) <= 2*share {
		return slices.Clone(r.order)
	}
	if !r.sorted {
		slices.SortStableFunc(r.order, func(a, b *post[T]) int { return cmp.Compare(b.changed, a.changed) })
		r.sorted = true
	}
	due, others := slices.Clone(r.order[:share]), r.order[share:]
	for range share {
		r.turn = (r.turn + 1) % len(others)
		due = append(due, others[r.turn])
	}
	return due
}
