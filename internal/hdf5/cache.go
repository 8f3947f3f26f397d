package hdf5

import "sync"

// cache keeps the newest blocks that fit its budget, and always the last one.
type cache struct {
	budget int

	mutex  sync.Mutex
	blocks map[ID][]byte
	order  []ID
	bytes  int
}

// get returns a block, which must not be changed, loading it if need be.
func (c *cache) get(key ID, load func() ([]byte, error)) ([]byte, error) {
	c.mutex.Lock()
	block, ok := c.blocks[key]
	c.mutex.Unlock()
	if ok {
		return block, nil
	}
	block, err := load()
	if err == nil {
		c.put(key, block)
	}
	return block, err
}

func (c *cache) put(key ID, block []byte) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, ok := c.blocks[key]; ok {
		return
	}
	if c.blocks == nil {
		c.blocks = map[ID][]byte{}
	}
	for c.bytes += cap(block); c.bytes > c.budget && len(c.order) > 0; c.order = c.order[1:] {
		c.bytes -= cap(c.blocks[c.order[0]])
		delete(c.blocks, c.order[0])
	}
	c.blocks[key] = block
	c.order = append(c.order, key)
}

func (c *cache) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.blocks, c.order, c.bytes = nil, nil, 0
}
