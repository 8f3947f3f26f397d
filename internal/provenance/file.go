package provenance

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	sampleBytes = 64 << 10
	// Shared file systems and copying tools round or shift time stamps by less than this.
	stampSlack = 2 * time.Second
)

// Stamp is what stat says of a file.
type Stamp struct {
	Size    int64 `json:"size,omitempty"`
	Time    int64 `json:"-"` // of the last change, in nanoseconds since 1970
	Missing bool  `json:"-"`
	Folder  bool  `json:"-"`
}

// File is a file as a job found it.
type File struct {
	Source string `json:"source"`
	Stamp
	// Sample is a hash of the file's ends or, if the job reads only one Entry of it, that entry's fingerprint.
	Sample string `json:"sample"`
	Entry  string `json:"entry,omitempty"`
}

// Stat takes a file's stamp. One that cannot be reached, for whatever cause, is missing.
func Stat(path string) Stamp {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Stamp{Missing: true}
	case info.IsDir():
		return Stamp{Time: info.ModTime().UnixNano(), Folder: true} // a folder's size depends on the file system
	default:
		return Stamp{Size: info.Size(), Time: info.ModTime().UnixNano()}
	}
}

// Sample hashes a file's first and last 64 KiB, or the names and sizes in a folder.
func Sample(path string) (string, error) {
	hash := xxh3.New()
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = sampleFolder(hash, path)
	case info.Mode().IsRegular():
		err = sampleFile(hash, path, info)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}

func sampleFile(hash io.Writer, path string, info fs.FileInfo) error {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // the flag spares package os four calls
	if err != nil {
		return err
	}
	buffer := sampleBuffers.Get().(*[sampleBytes]byte)
	defer sampleBuffers.Put(buffer)
	for _, start := range []int64{0, max(sampleBytes, info.Size()-sampleBytes)} {
		n, err := f.ReadAt(buffer[:min(max(info.Size()-start, 0), sampleBytes)], start)
		if _, _ = hash.Write(buffer[:n]); err != nil && !errors.Is(err, io.EOF) {
			return cmp.Or(err, f.Close())
		}
	}
	return f.Close()
}

var sampleBuffers = sync.Pool{New: func() any { return new([sampleBytes]byte) }}

func sampleFolder(hash io.Writer, path string) error {
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(hash, entry.Name(), info.Size())
		}
	}
	return err
}

// Fate is what has become of a file since a job found it.
type Fate uint8

// The fates, from the most harmless.
const (
	Same      Fate = iota
	Shifted        // the same content under a new stamp
	Gone           // missing or unreadable
	Restamped      // the stamp has moved too far to trust the sample, which is the same
	Appeared
	Changed
)

// TableFate is Fate for a result. A folder is always sampled, since its stamp does not move when a file in it is edited.
func (f File) TableFate(path string, now Stamp) Fate {
	if f.Folder && now == f.Stamp {
		switch hash, err := Sample(path); {
		case err != nil:
			return Gone
		case hash != f.Sample:
			return Changed
		}
	}
	return f.Fate(now, func() (string, error) { return Sample(path) })
}

// Fate compares the file with its present stamp. It calls sample only if the stamps cannot decide.
func (f File) Fate(now Stamp, sample func() (string, error)) Fate {
	switch {
	case now == f.Stamp:
		return Same
	case now.Missing:
		return Gone
	case f.Missing:
		return Appeared
	case now.Size != f.Size && f.Entry == "":
		return Changed
	}
	switch hash, err := sample(); {
	case err != nil:
		return Gone
	case hash != f.Sample:
		return Changed
	case f.Entry == "" && time.Duration(now.Time-f.Time).Abs() >= stampSlack:
		return Restamped
	default:
		return Shifted
	}
}
