package flow

import (
	"slices"
	"sync"
)

// Cache keeps set-up on the host from job to job, and drops the least recently used once it is over its limit.
type Cache struct {
	mu      sync.Mutex
	limit   int64
	entries []*cacheEntry // most recent last
}

type cacheEntry struct {
	key   string
	once  sync.Once
	value any
	bytes int64
	err   error
}

// maxCacheEntries keeps the search short when entries are tiny.
const maxCacheEntries = 256

// NewCache makes a cache of about this many bytes.
func NewCache(limit int64) *Cache { return &Cache{limit: limit} }

// Cached returns the value for key, which build makes, with its size, once for all the jobs that wait for it.
// A failure is not kept.
func Cached[T any](c *Cache, key string, build func() (T, int64, error)) (T, error) {
	entry := c.entry(key)
	entry.once.Do(func() {
		value, bytes, err := build()
		c.mu.Lock()
		defer c.mu.Unlock()
		entry.value, entry.bytes, entry.err = value, bytes, err
		c.trim()
	})
	return entry.value.(T), entry.err
}

func (c *Cache) entry(key string) *cacheEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := &cacheEntry{key: key}
	if i := slices.IndexFunc(c.entries, func(e *cacheEntry) bool { return e.key == key }); i >= 0 {
		entry = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	c.entries = append(c.entries, entry)
	return entry
}

func (c *Cache) trim() {
	c.entries = slices.DeleteFunc(c.entries, func(e *cacheEntry) bool { return e.err != nil })
	var total int64
	for _, e := range c.entries {
		total += e.bytes
	}
	for len(c.entries) > maxCacheEntries || total > c.limit && len(c.entries) > 1 {
		total -= c.entries[0].bytes
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
