package report

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/report/sketch"
)

// shelf reads the stores of an output folder's runs. It keeps only the latest open, as there may be thousands.
type shelf struct {
	runs string // their folder
	run  string
	file *os.File // nil if the run's store is gone
}

func (s *shelf) open(run string) io.ReaderAt {
	if run != s.run {
		s.close()
		s.run = run
		s.file, _ = os.Open(filepath.Join(s.runs, run, plotsFile)) // reading from nil fails
	}
	return s.file
}

func (s *shelf) close() {
	_ = s.file.Close() // it was only read
}

const (
	coarsest = sketch.Levels - 1
	left     = sketch.Levels // the level of a sketch that the page does without
	// tagBytes is what precedes a sketch in the page.
	tagBytes = 16
)

// exhibit is one stored sketch, and the version of it that the page takes.
type exhibit struct {
	Place
	header
	job, table int
	level      int
}

// version is the level that holds the chosen version.
func (e *exhibit) version(level int) int {
	for level > 0 && e.header[level].Size == 0 {
		level--
	}
	return level
}

func (e *exhibit) bytes(level int) int64 {
	if level == left {
		return 0
	}
	return int64(e.header[e.version(level)].Size) + tagBytes
}

// exhibits lists the sketches that can be shown, table by table, with the jobs that need attention first.
func (p *Page) exhibits(s *shelf) (list []*exhibit) {
	for table, t := range p.tables {
		for job, place := range t.Places {
			if place.Run == "" || p.Plotted != nil && !p.Plotted(p.Jobs[job].Name) {
				continue
			}
			e := &exhibit{Place: place, job: job, table: table, level: left}
			if binary.Read(io.NewSectionReader(s.open(place.Run), place.Offset, 1<<10), binary.LittleEndian, &e.header) == nil {
				list = append(list, e)
			}
		}
	}
	slices.SortStableFunc(list, func(a, b *exhibit) int {
		return cmp.Or(a.table-b.table, p.Jobs[a.job].Urgency()-p.Jobs[b.job].Urgency())
	})
	return list
}

// share spends the budget: a little to show the first exhibits in full, and the rest on all of them, one level after another.
func share(list []*exhibit, budget int64) {
	spend := func(level int, allowance int64) {
		for _, e := range list {
			if cost := e.bytes(level) - e.bytes(e.level); level < e.level && cost <= allowance {
				e.level, allowance, budget = level, allowance-cost, budget-cost
			}
		}
	}
	spend(0, budget/16)
	for level := coarsest; level >= 0; level-- {
		spend(level, budget)
	}
}

// read gives the chosen version as JSON, or nil if there is none or it is damaged.
func (e *exhibit) read(s *shelf) []byte {
	if e.level == left {
		return nil
	}
	level, offset := e.version(e.level), e.Offset+int64(binary.Size(e.header))
	for _, finer := range e.header[:level] {
		offset += int64(finer.Size)
	}
	text := make([]byte, e.header[level].Size)
	if _, err := s.open(e.Run).ReadAt(text, offset); err != nil || len(text) == 0 || crc32.ChecksumIEEE(text) != e.header[level].Checksum {
		return nil
	}
	return text
}
