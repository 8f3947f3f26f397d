package scan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/flow"
	"jobrunner/internal/imagefile"
)

// A member is the name of a file in a series, taken apart.
type member struct {
	prefix, digits, extension, wrapper string
	number                             int64
}

var memberExtension = regexp.MustCompile(`(?i)^(\.(?:cbf|edf|tiff?))(\.gz|\.bz2)?$`)

func parseMember(path string) (member, bool) {
	stem := WithoutExtension(path)
	prefix := strings.TrimRight(stem, "0123456789")
	match := memberExtension.FindStringSubmatch(path[len(stem):])
	number, err := strconv.ParseInt(stem[len(prefix):], 10, 62)
	if match == nil || err != nil {
		return member{}, false
	}
	return member{prefix, stem[len(prefix):], match[1], match[2], number}, true
}

// sibling is the path that another number of the series would have.
func (m member) sibling(number int64) string {
	return fmt.Sprintf("%s%0*d%s%s", m.prefix, len(m.digits), number, m.extension, m.wrapper)
}

// series is a scan with a file for each frame. A file is open only while it is being read.
type series struct {
	*Scan
	images
	paths  []string            // by record
	fields map[string][]string // the header fields to carry, by record

	mutex  sync.Mutex
	parked []*imagefile.File // those whose further bands will be asked for
}

const (
	seriesReaders = 8    // files whose headers are read at once
	maxParked     = 4    // files kept open between bands
	maxTouchedGap = 1000 // absent files of one gap that the job lists
)

// An examination is what a file's header showed.
type examination struct {
	fields []string
	err    error
}

func (s *series) survey() error {
	s.Frames, s.Found = s, fmt.Sprintf("a numbered series of %d files", len(s.input.Paths))
	s.census.advice = ", or series to false if these files are not one scan"
	s.job.Defer(func() { s.park(nil, 0) })
	if err := s.adoptFirst(); err != nil {
		return err
	}
	keys := s.wantedFields()
	s.fields = map[string][]string{}
	var previous member
	for i, seen := range s.examine(keys) {
		path := s.input.Paths[i]
		current, _ := parseMember(path)
		if i > 0 && current.number <= previous.number {
			return fmt.Errorf("%s and %s have the same number in their series; exclude one, or set series to false", s.input.Paths[i-1], path)
		}
		if i > 0 {
			s.noteGap(previous, current.number)
		}
		if previous = current; seen.err != nil {
			why, absent := absenceOf(seen.err)
			if !absent {
				return seen.err
			}
			s.census.lose(1, s.name(path)+" "+why.state)
			continue
		}
		s.census.add(1)
		s.paths = append(s.paths, path)
		for k, field := range seen.fields {
			s.fields[keys[k]] = append(s.fields[keys[k]], field)
		}
	}
	return nil
}

// adoptFirst takes the first file that is whole as the model.
func (s *series) adoptFirst() error {
	for _, path := range s.input.Paths {
		file, err := openImages(path, imagefile.Options{})
		if err == nil {
			return errors.Join(s.adopt(s.Scan, file), file.Close())
		}
		if _, absent := absenceOf(err); !absent {
			return err
		}
	}
	return nil
}

func (s *series) wantedFields() []string {
	keys := []string{s.options.Wavelength}
	for _, c := range s.options.Carry {
		keys = append(keys, c.Path)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool { return key == "" })
}

// examine opens every file only in a check, if headers are needed, or if those that are cut short have to be left out.
// Otherwise it opens the ends, where an unfinished series shows, and reading finds any other fault.
func (s *series) examine(keys []string) []examination {
	seen := make([]examination, len(s.input.Paths))
	var group errgroup.Group
	group.SetLimit(seriesReaders)
	for i, path := range s.input.Paths {
		if len(keys) > 0 || s.options.AllowPartial || s.job.Checking || i == 0 || i == len(seen)-1 {
			group.Go(func() error {
				seen[i].fields, seen[i].err = s.readFields(path, keys)
				return nil
			})
		}
	}
	_ = group.Wait() // each file keeps its own error
	return seen
}

func (s *series) readFields(path string, keys []string) ([]string, error) {
	file, err := s.openMember(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if len(keys) == 0 {
		return nil, nil
	}
	header, err := file.Header(0)
	fields := make([]string, len(keys))
	for k := 0; k < len(keys) && err == nil; k++ {
		if fields[k], err = headerField(header, keys[k]); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	return fields, err
}

const splitSeries = "set series to false in load_frames to make each file a job"

func (s *series) geometry() *flow.Header {
	return s.firstGeometry(sync.OnceValues(func() (error, error) { return s.headerDrift(s.header, s.headerOf, splitSeries) }))
}

func (*series) warnings() []string { return nil }

func (s *series) headerOf(record int) (imagefile.Header, error) {
	file, err := s.openMember(s.paths[record])
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return file.Header(0)
}

func (s *series) noteGap(before member, next int64) {
	first, last := before.number+1, next-1
	if first > last {
		return
	}
	for number := first; number <= min(last, first+maxTouchedGap); number++ {
		s.job.Touch(before.sibling(number))
	}
	cause := s.name(before.sibling(first)) + " is missing"
	if last > first {
		cause = fmt.Sprintf("%s to %s are missing", s.name(before.sibling(first)), s.name(before.sibling(last)))
	}
	s.census.lose(last-first+1, cause)
}

func (s *series) openMember(path string) (*imagefile.File, error) {
	file, err := openImages(path, imagefile.Options{})
	if err != nil {
		return nil, err
	}
	if file.Frames != 1 {
		err = fmt.Errorf("%s has %d frames, and each file of a series must have one; set series to false to make it a job", path, file.Frames)
	} else if shape := shapeOf(file, 0); shape != s.shape {
		err = fmt.Errorf("%s is %s, unlike the first of its series, which is %s", path, shape, s.shape)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *series) ReadRows(record int64, y0, y1 int, dst []byte) (err error) {
	file := s.unpark(s.paths[record])
	if file == nil {
		if file, err = s.openMember(s.paths[record]); err != nil {
			return classify(err)
		}
	}
	if y0 == 0 {
		s.compareRule(s.Scan, file, 0, record)
	}
	if err = file.ReadRows(0, y0, y1, dst); err == nil && y1 < s.shape.height {
		s.park(file, maxParked) // a compressed stream goes on where this band ended
		return nil
	}
	return classify(cmp.Or(err, file.Close()))
}

func (s *series) unpark(path string) (file *imagefile.File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if i := slices.IndexFunc(s.parked, func(f *imagefile.File) bool { return f.Path == path }); i >= 0 {
		file = s.parked[i]
		s.parked = slices.Delete(s.parked, i, i+1)
	}
	return file
}

// park keeps a file, if any, open, and closes all but the newest.
func (s *series) park(file *imagefile.File, keep int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if file != nil {
		s.parked = append(s.parked, file)
	}
	for ; len(s.parked) > keep; s.parked = s.parked[1:] {
		_ = s.parked[0].Close() // it was only read
	}
}

func (s *series) Place(record int64) string { return s.place(record, s.paths[record]) }

func (s *series) values(c Carry) (column, error) { return headerColumn(c, s.fields[c.Path], s.Place) }
