package hdf5

import (
	"cmp"
	"slices"
)

// Attribute is a small array attached to an object.
type Attribute struct {
	Name string
	array
}

func (o *object) Attributes() ([]*Attribute, error) {
	var attributes []*Attribute
	add := func(c *cursor) error {
		attributes = append(attributes, o.decodeAttribute(c))
		return c.err
	}
	var err error
	for _, m := range o.header {
		switch m.kind {
		case attributeMessage:
			err = add(m.open())
		case attributeInfoMessage:
			err = walkDense(m.open(), 2, nil, func(heap *fractalHeap, record *cursor) {
				id := record.part(8, "attribute")
				if record.uint(1)&sharedFlag != 0 {
					record.adopt(add(sharedFromHeap(id, attributeMessage)))
				} else {
					record.adopt(add(heap.object(id, id.what)))
				}
			})
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(attributes, func(a, b *Attribute) int { return cmp.Compare(a.Name, b.Name) })
	return attributes, nil
}

func (o *object) Attribute(name string) (*Attribute, error) {
	attributes, err := o.Attributes()
	if err != nil {
		return nil, err
	}
	for _, a := range attributes {
		if a.Name == name {
			return a, nil
		}
	}
	return nil, &NotFoundError{o.source.path, o.path + "@" + name}
}

func (o *object) Text(name string) (string, error) {
	a, err := o.Attribute(name)
	if err != nil && !IsNotFound(err) {
		return "", err
	}
	if a == nil || a.datatype.Class != String || a.Len() == 0 {
		return "", nil
	}
	texts, err := a.Strings()
	if err != nil {
		return "", err
	}
	return texts[0], nil
}

func (o *object) decodeAttribute(c *cursor) *Attribute {
	version, flags := c.version(1, 3), c.uint(1)
	nameSize, typeSize, spaceSize := c.uint(2), c.uint(2), c.uint(2)
	if version == 3 {
		c.skip(1) // the name's character set
	}
	field := func(size, kind, shared int) *cursor {
		part := c.part(size, c.what)
		if version == 1 {
			c.align(0)
			return part
		}
		return message{kind, flags&shared != 0, *part}.open()
	}
	name := untilZero(field(nameSize, 0, 0).data)
	types, space := field(typeSize, datatypeMessage, 1), field(spaceSize, dataspaceMessage, 2)
	a := &Attribute{name, array{owner: o, name: o.path + "@" + name, datatype: decodeDatatype(types)}}
	a.shape, _ = decodeDataspace(space)
	c.adopt(cmp.Or(types.err, space.err))
	stored := c.take(product(a.Len(), a.datatype.Size))
	a.load = func() ([]byte, error) {
		values := make([]byte, a.Len()*a.datatype.width())
		copy(values, stored)
		a.datatype.normalize(values)
		return values, nil
	}
	return a
}
