package bench

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"jobrunner/internal/device"
	"jobrunner/internal/dtype"
	"jobrunner/internal/flow"
)

// source is a file, cut as a run cuts a scan: pieces the size of a compressed frame, in tiles that take turns in slots.
type source struct {
	file                   *os.File
	name                   string
	pieceBytes, filePieces int64
	tilePieces, slots      int64
}

func openFile(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, 0, fmt.Errorf("%s is empty or no plain file; name a large data file", path)
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

func (r *rig) source() source {
	s := source{pieceBytes: 2 * mib / r.shrink / r.shrink, tilePieces: r.pick(32, 8), slots: r.pick(6, int64(r.workers))}
	size := 256 * s.pieceBytes
	var err error
	if r.File == "" {
		s.file, err = os.CreateTemp("", "jobrunner-bench-")
	} else {
		s.file, size, err = openFile(r.File)
	}
	must(err)
	if r.closers = append(r.closers, s.file.Close); r.File == "" {
		must(s.fill(size))
	}
	s.name, s.pieceBytes = cmp.Or(r.File, "a temporary file"), min(s.pieceBytes, size)
	s.filePieces = size / s.pieceBytes
	return s
}

// fill writes a temporary file, which has lost its name by then so that not even a crash leaves it behind.
func (s *source) fill(size int64) error {
	if err := os.Remove(s.file.Name()); err != nil {
		return err
	}
	piece := noise(s.pieceBytes)
	for i := range size / s.pieceBytes {
		dtype.View[int64](piece)[0] = i
		if _, err := s.file.Write(piece); err != nil {
			return fmt.Errorf("%w; set TMPDIR to a folder with %s free, or give --file", err, humanize.IBytes(uint64(size)))
		}
	}
	return s.file.Sync() // so that no writing goes on during the timing
}

func noise(bytes int64) []byte { return dtype.Bytes(draw(bytes/8+1, (*rand.Rand).Uint64))[:bytes] }

func (s *source) String() string {
	return fmt.Sprintf("%s of %s, in pieces of %s", humanize.IBytes(uint64(min(s.filePieces, s.pieces())*s.pieceBytes)), s.name, humanize.IBytes(uint64(s.pieceBytes)))
}

// pieces is the number in a sample. A shorter file is read again from its start.
func (s *source) pieces() int64 { return 4 * s.slots * s.tilePieces }

func (s *source) readPiece(piece int64, dst []byte) error {
	if _, err := s.file.ReadAt(dst[:s.pieceBytes], piece%s.filePieces*s.pieceBytes); err != nil {
		return fmt.Errorf("reading %s: %w", s.name, err)
	}
	return nil
}

// feeder reads pieces into pinned memory with all threads and, if it sends, on to the device.
type feeder struct {
	source
	count   int64
	threads int
	sends   bool
	tiles   []flow.Mirror
	queues  []device.Queue
}

func (r *rig) feeder(name string, s source, pieces int64, sends bool) *variant {
	f := &feeder{source: s, count: pieces, threads: r.Threads, sends: sends && !r.host, queues: r.newQueues(int(s.slots))}
	for range s.slots {
		f.tiles = append(f.tiles, r.mirror(s.tilePieces*s.pieceBytes))
	}
	bytes := pieces * s.pieceBytes
	return &variant{Result: Result{Variant: name, Work: Work{bytes, "bytes", bytes}}, run: f.run, check: f.check}
}

func (f *feeder) run() (time.Duration, error) {
	began, readers, busy := time.Now(), make(chan struct{}, f.threads), make([]errgroup.Group, f.slots)
	for first := int64(0); first < f.count; first += f.tilePieces {
		slot := first / f.tilePieces % f.slots
		if busy[slot].Wait() != nil {
			break
		}
		var reads errgroup.Group
		for i := range min(f.tilePieces, f.count-first) {
			readers <- struct{}{}
			reads.Go(func() error {
				defer func() { <-readers }()
				return f.readPiece(first+i, f.tiles[slot].Host[i*f.pieceBytes:])
			})
		}
		busy[slot].Go(func() error {
			if err := reads.Wait(); err != nil || !f.sends {
				return err
			}
			f.tiles[slot].Upload(f.queues[slot])
			_, err := f.queues[slot].Sync()
			return err
		})
	}
	var err error
	for slot := range busy {
		err = cmp.Or(err, busy[slot].Wait())
	}
	return time.Since(began), err
}

// check compares the pieces that are still in the slots with the file.
func (f *feeder) check() error {
	want := make([]byte, f.pieceBytes)
	for piece := max(0, f.count-f.slots*f.tilePieces); piece < f.count; piece++ {
		tile, at := f.tiles[piece/f.tilePieces%f.slots], piece%f.tilePieces*f.pieceBytes
		got := tile.Host[at:][:f.pieceBytes]
		err := cmp.Or(f.readPiece(piece, want), same("byte", got, want))
		if err == nil && f.sends {
			err = drain(f.queues[0], tile.Device.From(at), got, want)
		}
		if clear(got); err != nil {
			return fmt.Errorf("piece %d of %s: %w", piece, f.name, err)
		}
	}
	return nil
}

func read(r *rig) experiment {
	s := r.source()
	e := experiment{data: s.String() + ", to pinned memory"}
	e.add(r.feeder(fromCache, s, s.pieces(), false))
	if pieces := min(s.pieces(), s.filePieces); r.File != "" && evict(s.file, pieces*s.pieceBytes) == nil {
		cold := r.feeder(fromStorage, s, pieces, false)
		warm := cold.run
		cold.run = func() (time.Duration, error) {
			if err := evict(s.file, pieces*s.pieceBytes); err != nil {
				return 0, err
			}
			return warm()
		}
		e.add(cold)
	}
	return e
}

func bus(r *rig) experiment {
	bytes := r.pick(256, 32) * mib / r.shrink / r.shrink
	want, via := noise(bytes), r.pin(bytes)
	e := experiment{data: "a copy within memory, which a run on the CPU does not need"}
	e.add(r.onDevice(upload, Work{bytes, "bytes", bytes}, func(int) task {
		from, to := r.pin(bytes), r.alloc(bytes)
		copy(from, want)
		return task{
			work:  func(q device.Queue) { q.Upload(to, from) },
			check: func(q device.Queue) error { return drain(q, to, via, want) },
		}
	}))
	if !r.host {
		s := r.source()
		e.data = s.String() + ", in the page cache"
		e.add(r.feeder(feed, s, s.pieces(), true))
	}
	return e
}
