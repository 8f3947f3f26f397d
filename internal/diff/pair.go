package diff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"jobrunner/internal/provenance"
	"jobrunner/internal/table"
)

// pair is how one job's two files of a table differ.
type pair struct {
	changes []provenance.Change
	columns []table.Difference
	note    string
}

func (p *pair) compare(a, b string, rtol float64) error {
	madeA, errA := provenance.Read(a)
	madeB, errB := provenance.Read(b)
	if errA == nil && errB == nil { // other formats and other programs' files hold no recipe
		p.changes = madeB.Recipe.Settings.Changes(madeA.Recipe.Settings)
		p.changes = append(p.changes, inputChanges(madeA.Files, madeB.Files)...)
	}
	if !hasValues(a) || !hasValues(b) {
		return p.compareBytes(a, b)
	}
	result, err := table.Compare(a, b, rtol)
	if p.columns = result.Columns; result.RowsA != result.RowsB {
		p.note = fmt.Sprintf("%d rows in A, %d in B", result.RowsA, result.RowsB)
	}
	return err
}

// inputChanges says if the raw data differ, which would explain other values under the same settings.
func inputChanges(a, b []provenance.File) []provenance.Change {
	if slices.EqualFunc(a, b, func(a, b provenance.File) bool { return a.Size == b.Size && a.Sample == b.Sample }) {
		return nil
	}
	return []provenance.Change{{Key: "raw data", Old: "one content", New: "another"}}
}

// hasValues is true of a damaged Parquet or Arrow file too, so that it is reported as such.
func hasValues(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return false
	}
	reader, err := table.Open(path)
	if err == nil {
		_ = reader.Close() // it was only read
	}
	return !errors.Is(err, table.ErrOtherFormat)
}

func (p *pair) compareBytes(a, b string) error {
	sumA, errA := digest(a)
	sumB, errB := digest(b)
	if sumA != sumB {
		p.note = "the bytes differ; only Parquet and Arrow are compared value by value"
	}
	return cmp.Or(errA, errB)
}

// digest hashes a file, or the names and contents of a folder's files.
func digest(root string) (xxh3.Uint128, error) {
	hash := xxh3.New()
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return hash.Sum128(), err
	}
	err = filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		length, err := io.Copy(hash, file)
		fmt.Fprintln(hash, length, path[len(root):])
		return cmp.Or(err, file.Close())
	})
	return hash.Sum128(), err
}
