// Package lookout notices changes to files and folders by polling, since NFS and GPFS send no notice of what other
// machines write.
package lookout

import (
	"slices"
	"strings"

	"jobrunner/internal/parallel"
)

const (
	// share is how many paths a poll looks at, if there are that many.
	share = 512
	// round is the most polls between two looks at a path. With many paths, it decides how many a poll takes.
	round = 3
	// lookers overlap the waits for a file server.
	lookers = 16
)

// rota keeps a value for each path, in little memory, and says whose turn it is.
type rota[T any] struct {
	posts []post[T] // by path
	last  string    // that had its turn
}

type post[T any] struct {
	path  string
	value T
}

func (r *rota[T]) search(path string) (i int, found bool) {
	return slices.BinarySearchFunc(r.posts, path, func(p post[T], path string) int { return strings.Compare(p.path, path) })
}

// find gives a path's value, or nil. It is valid until a path is added or removed.
func (r *rota[T]) find(path string) *T {
	if i, found := r.search(path); found {
		return &r.posts[i].value
	}
	return nil
}

func (r *rota[T]) set(path string, value T) {
	if i, found := r.search(path); found {
		r.posts[i].value = value
	} else {
		r.posts = slices.Insert(r.posts, i, post[T]{strings.Clone(path), value})
	}
}

func (r *rota[T]) remove(path string) {
	if i, found := r.search(path); found {
		r.posts = slices.Delete(r.posts, i, i+1)
	}
}

// enough is how many paths a poll must take for all to have their turn in a round.
func (r *rota[T]) enough() int { return max(share, len(r.posts)/round+1) }

// visit calls look, from several goroutines, for the next count paths, or for all if there are no more.
func (r *rota[T]) visit(count int, look func(*post[T])) {
	if count = min(count, len(r.posts)); count == 0 {
		return
	}
	first, found := r.search(r.last)
	if found {
		first++
	}
	parallel.Among(min(lookers, 1+count/32), count, func(i int) { look(&r.posts[(first+i)%len(r.posts)]) })
	r.last = r.posts[(first+count-1)%len(r.posts)].path
}
