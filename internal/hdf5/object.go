package hdf5

import "fmt"

// Object is a *Group, a *Dataset or a *NamedType.
type Object interface {
	// Path is the object's path in the file that holds it, after soft and external links.
	Path() string
	// Source is the file that holds it.
	Source() *Source
	// ID is the same by whatever link the object was reached.
	ID() ID
	// Attributes lists its attributes in name order.
	Attributes() ([]*Attribute, error)
	// Attribute finds one attribute, or gives a NotFoundError.
	Attribute(name string) (*Attribute, error)
	// Text is the first string of an attribute, or "" if it is absent or holds no strings.
	Text(name string) (string, error)
}

// ID identifies an object within a File. Links may form cycles, so a walk has to remember where it has been.
type ID struct {
	source *Source
	offset int64
}

// NamedType is a datatype that is stored under a name of its own.
type NamedType struct{ object }

type object struct {
	source  *Source
	address int64
	path    string
	header  header
}

func (o *object) Path() string    { return o.path }
func (o *object) Source() *Source { return o.source }
func (o *object) ID() ID          { return ID{o.source, o.address} }

// String names the object in messages.
func (o *object) String() string { return o.source.path + ": " + o.path }

// openObject reads an object. user is the virtual dataset that needs it, if any.
func (s *Source) openObject(address int64, path string, user *Dataset) (Object, error) {
	h, err := s.readHeader(address)
	if err != nil {
		return nil, err
	}
	o := object{s, address, path, h}
	switch {
	case h.find(symbolTableMessage) != nil || h.find(linkInfoMessage) != nil:
		return &Group{o}, nil
	case h.find(layoutMessage) != nil:
		d, err := openDataset(o, user)
		if err != nil {
			return nil, err
		}
		return d, nil
	case h.find(datatypeMessage) != nil && h.find(dataspaceMessage) == nil:
		return &NamedType{o}, nil
	}
	return nil, s.damage(address, "%s is neither a group, a dataset nor a datatype", path)
}

func (s *Source) root(user *Dataset) (*Group, error) {
	if s.superblockErr != nil {
		return nil, s.superblockErr
	}
	return asGroup(s.openObject(s.rootAddress, "/", user))
}

func asGroup(o Object, err error) (*Group, error)     { return as[*Group](o, err, "group") }
func asDataset(o Object, err error) (*Dataset, error) { return as[*Dataset](o, err, "dataset") }

func as[T Object](o Object, err error, kind string) (T, error) {
	typed, ok := o.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s: %s is not a %s", o.Source().path, o.Path(), kind)
	}
	return typed, err
}
