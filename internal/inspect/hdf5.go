package inspect

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/hdf5"
)

// Dataset is an array, or a link that leads nowhere.
type Dataset struct {
	Path        string `json:"path"`
	Link        string `json:"link,omitempty"` // where it leads, if it is a soft or an external link
	Shape       []int  `json:"shape,omitempty"`
	Type        string `json:"type,omitempty"`
	Layout      string `json:"layout,omitempty"`
	Chunk       []int  `json:"chunk,omitempty"`
	Compression string `json:"compression,omitempty"`
	Value       string `json:"value,omitempty"` // if there is only one
	Unit        string `json:"unit,omitempty"`
	Problem     string `json:"problem,omitempty"`
}

func (r *Report) readHDF5() error {
	file, err := hdf5.Open(r.Path)
	if err != nil {
		return err
	}
	r.Format = "HDF5"
	r.walk(file.Root(), "/", map[hdf5.ID]bool{})
	return file.Close()
}

// walk lists a group once, under the first name by which it is met. A soft link to one is not followed.
func (r *Report) walk(group *hdf5.Group, at string, seen map[hdf5.ID]bool) {
	if seen[group.ID()] {
		return
	}
	seen[group.ID()] = true
	links, err := group.Links()
	if err != nil {
		r.Datasets = append(r.Datasets, Dataset{Path: at, Problem: err.Error()})
	}
	for _, link := range links {
		d := Dataset{Path: path.Join(at, link.Name), Link: strings.TrimPrefix(link.File+":"+link.Target, ":")}
		object, err := group.Get(link.Name)
		switch object := object.(type) {
		case *hdf5.Dataset:
			err = d.describe(object)
		case *hdf5.Group:
			if link.Kind != hdf5.SoftLink {
				r.walk(object, d.Path, seen)
				continue
			}
			d.Type = "group"
		case *hdf5.NamedType:
			continue
		}
		if err != nil {
			d.Problem = err.Error()
		}
		r.Datasets = append(r.Datasets, d)
	}
}

func (d *Dataset) describe(dataset *hdf5.Dataset) (err error) {
	d.Shape, d.Chunk, d.Type, d.Layout = dataset.Shape(), dataset.ChunkShape(), dataset.Datatype().String(), dataset.Layout().String()
	var filters []string
	for _, filter := range dataset.Filters() {
		name, _, _ := strings.Cut(filter.Name, ";") // plug-ins add their web address
		if name == "" {
			name = fmt.Sprint("filter ", filter.ID)
		}
		filters = append(filters, name)
	}
	d.Compression = strings.Join(filters, ", ")
	if d.Unit, err = dataset.Text("units"); err == nil && dataset.Len() == 1 {
		d.Value, err = onlyValue(dataset)
	}
	return err
}

func onlyValue(dataset *hdf5.Dataset) (string, error) {
	switch t := dataset.Type(); {
	case dataset.Datatype().Class == hdf5.String:
		texts, err := dataset.Strings()
		return strings.Join(texts, ""), err
	case t == dtype.Invalid:
		return "", nil
	default:
		numbers, err := dataset.Float64s()
		if err != nil {
			return "", err
		} else if t.IsFloat() {
			return strconv.FormatFloat(numbers[0], 'g', -1, 8*t.Size()), nil
		}
		return strconv.FormatFloat(numbers[0], 'f', 0, 64), nil
	}
}
