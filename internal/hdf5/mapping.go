package hdf5

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Mapping ties part of a virtual dataset to part of another dataset, element by element in row-major order.
type Mapping struct {
	File, Dataset string     // as stored, with %b filled in; the file "." is the virtual dataset's own
	Target        *Selection // in the virtual dataset
	Source        *Selection // in the other; nil for all of it

	sourceRank int
	open       func() (*Dataset, error)
}

// Open finds the source dataset.
func (m *Mapping) Open() (*Dataset, error) { return m.open() }

// storedMapping is a mapping whose names may be patterns and whose selections may be unlimited.
type storedMapping struct {
	file, dataset  string
	source, target storedSelection
}

func decodeMappings(c *cursor, rank int) []storedMapping {
	const sharedFile, sharedDataset, sameFile = 1, 2, 4
	c.verify()
	version := c.version(0, 1)
	var mappings []storedMapping
	earlier := func() storedMapping {
		if i := c.length(); c.require(i < len(mappings), "a name is taken from a later mapping") {
			return mappings[i]
		}
		return storedMapping{}
	}
	for n := c.length(); n > 0 && c.err == nil; n-- {
		m, flags := storedMapping{file: "."}, c.uint(sizeIf(version, 1))
		if flags&sharedFile != 0 {
			m.file = earlier().file
		} else if flags&sameFile == 0 {
			m.file = c.text()
		}
		if flags&sharedDataset != 0 {
			m.dataset = earlier().dataset
		} else {
			m.dataset = c.text()
		}
		m.source, m.target = decodeSelection(c), decodeSelection(c)
		c.require(m.target.rank == 0 || m.target.rank == rank, "a selection has the wrong number of axes")
		c.require(m.target.isUnlimited() || !m.source.isUnlimited(), "an unlimited source has a limited target")
		mappings = append(mappings, m)
	}
	return mappings
}

// resolver makes stored mappings finite, by the sources that exist now.
type resolver struct {
	dataset  *Dataset
	openers  map[[2]string]func() (*Dataset, error)
	mappings []Mapping
}

// resolveMappings also sets the length of the dataset's unlimited axes.
func resolveMappings(d *Dataset, stored []storedMapping) ([]Mapping, error) {
	r := resolver{dataset: d, openers: map[[2]string]func() (*Dataset, error){}}
	for _, m := range stored {
		switch {
		case m.source.isUnlimited():
			r.addGrowing(m)
		case m.target.isUnlimited():
			r.addSeries(m)
		case m.target.all:
			r.add(r.named(m, 0), selectAll(d.shape))
		default:
			r.add(r.named(m, 0), m.target.finite)
		}
	}
	if len(r.mappings) > maxMappings {
		return nil, d.source.unsupported("%s: it has more than %d mappings", d.path, maxMappings)
	}
	reach := make([]int, len(d.shape))
	for _, m := range r.mappings {
		if m.Target.Len() >= maxExtent || m.Source.Len() >= maxExtent {
			return nil, d.source.damage(d.address, "a mapping of %s is impossibly large", d.path)
		}
		m.Target.reach(reach)
	}
	for _, m := range stored {
		if m.target.isUnlimited() {
			d.shape[m.target.open] = reach[m.target.open]
		}
	}
	if d.Len() >= maxExtent {
		return nil, d.source.damage(d.address, "the mappings make %s impossibly large", d.path)
	}
	return r.mappings, nil
}

func (r *resolver) add(m Mapping, target *Selection) {
	if m.Target = target; target.Len() > 0 {
		r.mappings = append(r.mappings, m)
	}
}

// named starts the mapping for one block of a series. Mappings with the same names share one Dataset.
func (r *resolver) named(m storedMapping, block int) Mapping {
	file, dataset := expand(m.file, block), expand(m.dataset, block)
	key, d := [2]string{file, dataset}, r.dataset
	if r.openers[key] == nil {
		r.openers[key] = sync.OnceValues(func() (*Dataset, error) { return d.openSource(file, dataset) })
	}
	named := Mapping{File: file, Dataset: dataset, sourceRank: m.source.rank, open: r.openers[key]}
	if !m.source.all {
		named.Source = m.source.finite
	}
	return named
}

func expand(pattern string, block int) string {
	if !strings.Contains(pattern, "%") {
		return pattern
	}
	return strings.NewReplacer("%%", "%", "%b", strconv.Itoa(block)).Replace(pattern)
}

// addGrowing adds a mapping that is as long as its source. Where libhdf5 would shrink the dataset because
// the source cannot be opened, this keeps the stored length, and at least one position, so that reading fails.
func (r *resolver) addGrowing(m storedMapping) {
	named := r.named(m, 0)
	n := max(1, m.target.axes[m.target.open].positionsBefore(r.dataset.shape[m.target.open]))
	if source, err := named.Open(); err == nil && len(source.shape) == m.source.rank {
		n = m.source.axes[m.source.open].positionsBefore(source.shape[m.source.open])
	}
	named.Source = m.source.clip(n)
	r.add(named, m.target.clip(n))
}

// addSeries adds a mapping for each numbered source. libhdf5 stops at the first that is absent; this looks a little
// further, so that a hole in the series is an error when read. So is the absence of all of it.
func (r *resolver) addSeries(m storedMapping) {
	const lookAhead = 8
	length := 1
	isSeries := expand(m.file+m.dataset, 0) != expand(m.file+m.dataset, 1)
	for block := 0; isSeries && block < length+lookAhead && len(r.mappings)+length <= maxMappings; block++ {
		named := r.named(m, block)
		_, err := named.Open()
		if err == nil || !isAbsent(err) && block < length+1 && !r.failedBefore(m, block) {
			length = block + 1
		}
	}
	for block := range length {
		r.add(r.named(m, block), m.target.block(block))
	}
}

// failedBefore reports whether the source before this one is unreadable too. An error that every name
// would give, as from a damaged group or a closed folder, must not prolong a series for ever.
func (r *resolver) failedBefore(m storedMapping, block int) bool {
	if block == 0 {
		return false
	}
	previous := r.named(m, block-1)
	_, err := previous.Open()
	return err != nil && !isAbsent(err)
}

func (d *Dataset) openSource(file, path string) (*Dataset, error) {
	source := d.source
	if file != "." {
		var err error
		if source, err = source.find(file, virtualPrefix); err != nil {
			return nil, err
		}
	}
	return asDataset((&lookup{user: d}).fromRoot(source, path))
}

// checkNesting refuses a virtual dataset that is its own source, or too far down a chain of them.
func (d *Dataset) checkNesting() error {
	var users []ID
	for user := d.user; user != nil; user = user.user {
		users = append(users, user.ID())
	}
	if len(users) >= maxVirtualDepth || slices.Contains(users, d.ID()) {
		return fmt.Errorf("%s: virtual datasets form a cycle, or a chain of more than %d", d, maxVirtualDepth)
	}
	return nil
}
