// Package fitsevent reads the event table of a FITS file, and its good-time intervals.
package fitsevent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/fits"
	"jobrunner/internal/imagefile/raster"
)

// Reader is an open FITS file.
type Reader struct {
	*table
	hdus    []*fits.HDU
	options event.Options
}

// Open reads all headers, so that a file cut short anywhere is refused. By default it takes the table of events.
func Open(src *raster.Source, options event.Options) (*Reader, error) {
	r := &Reader{options: options}
	for hdu, err := range fits.Walk(src) {
		if err != nil {
			return nil, err
		}
		r.hdus = append(r.hdus, hdu)
	}
	hdu, err := r.choose(options.HDU)
	if err != nil {
		return nil, err
	}
	if r.table, err = openTable(src, hdu); err != nil {
		return nil, err
	}
	if i := r.find("TIME"); i >= 0 {
		r.contents.Time = r.contents.Columns[i].Name
	}
	r.contents.Exposure = cmp.Or(exposure(hdu), exposure(r.hdus[0]), r.contents.Exposure)
	return r, nil
}

// Contents describes the events.
func (r *Reader) Contents() event.Contents { return r.contents }

// Close closes the file.
func (r *Reader) Close() error { return r.src.Close() }

// exposure is 0 if the header declares none.
func exposure(hdu *fits.HDU) float64 {
	for _, key := range []string{"EXPOSURE", "LIVETIME", "ONTIME"} {
		if seconds, err := hdu.Header.Number(key); err == nil && seconds > 0 {
			return seconds
		}
	}
	return 0
}

func keyword(hdu *fits.HDU, key string) string {
	value, _ := hdu.Header.Text(key)
	return strings.ToUpper(value)
}

func isTable(hdu *fits.HDU) bool {
	return hdu.Kind == "BINTABLE" && keyword(hdu, "ZIMAGE") != "T" && !isGoodTimes(hdu)
}

// choose prefers a table that is called events, then one with times, then the only one.
func (r *Reader) choose(index *int) (*fits.HDU, error) {
	if index != nil {
		if *index < 0 || *index >= len(r.hdus) || r.hdus[*index].Kind != "BINTABLE" {
			return nil, fmt.Errorf("`hdu` is %d, which is no binary table; counted from 0, it has %s", *index, r.list())
		}
		return r.hdus[*index], nil
	}
	tests := []func(*fits.HDU) bool{
		func(h *fits.HDU) bool { return keyword(h, "EXTNAME") == "EVENTS" },
		func(h *fits.HDU) bool { return strings.HasPrefix(keyword(h, "HDUCLAS1"), "EVENT") },
		func(h *fits.HDU) bool { t, err := h.Table(); return err == nil && t.Column("TIME") != nil },
		func(*fits.HDU) bool { return true },
	}
	for _, test := range tests {
		found := slices.DeleteFunc(slices.Clone(r.hdus), func(h *fits.HDU) bool { return !isTable(h) || !test(h) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, fmt.Errorf("several of its tables may be the events; choose with `hdu` among %s", r.list())
		}
	}
	return nil, errors.New("it has no table of events, only " + r.list())
}

func (r *Reader) list() string {
	var names []string
	for _, hdu := range r.hdus {
		names = append(names, fmt.Sprintf("%d (%s)", hdu.Index, strings.TrimSpace(hdu.Kind+" "+keyword(hdu, "EXTNAME"))))
	}
	return strings.Join(names, ", ")
}
