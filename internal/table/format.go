// Package table writes Arrow records to table files, and reads and compares such files.
//
// A file's bytes depend on its schema and rows alone: not on how the rows were cut into records,
// on which NaN they held, or on the machine.
package table

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/table/arrowfile"
	"jobrunner/internal/table/export"
	"jobrunner/internal/table/nexusfile"
	"jobrunner/internal/table/parquetfile"
	"jobrunner/internal/table/rows"
)

type (
	// File is a new, empty file: an io.Writer, io.WriterAt and io.Closer.
	File = rows.File
	// Output makes the files of one table. A format with a single file calls Create("") once, and one with a file
	// for each row calls it with each name in the job's folder. The writer closes every file before it makes the next.
	// Calls may come from any goroutine, but never two at once.
	Output = rows.Output
)

// Format is a kind of table file.
type Format struct {
	Name string
	// Extension has its dot. For a folder it is that of the files inside.
	Extension string
	// Folder is true if a table is a folder with a file for each row.
	Folder bool
	// Images is true if the format takes nothing of frames but their pixels. Bands is true if it takes only frames,
	// and each in any number of rows of the table, which hold its bands from the top down.
	Images, Bands bool

	pace      pace
	check     func(*rows.Layout) error
	newFile   func(File, *rows.Layout) (rows.Encoder, error)
	newFolder func(Output, *rows.Layout) (rows.Encoder, error)
}

func imageFormat(name, extension string, kind export.ImageKind) Format {
	return Format{
		Name: name, Extension: extension, Folder: true, Images: true, Bands: true, pace: pace{workers: 2}, check: export.CheckImages,
		newFolder: func(out Output, l *rows.Layout) (rows.Encoder, error) {
			return export.NewImages(out, l, extension, kind)
		},
	}
}

// pace is how a format's work is divided: the bytes of rows in a batch, and the batches that are encoded at once.
type pace struct{ batchSize, workers int }

// Binary formats go at the speed of the disk. Their batch size decides where row groups end, and so the files' bytes.
var binaryPace = pace{batchSize: rows.MaxBatch, workers: 3}

// Text and pictures go at the speed of the processors. With a file for each row, a batch is one row.
var (
	processors = min(runtime.GOMAXPROCS(0), 6)
	rowPace    = pace{batchSize: 0, workers: processors}
)

var formats = []Format{
	{Name: "parquet", Extension: ".parquet", pace: binaryPace, check: parquetfile.Check, newFile: parquetfile.NewEncoder},
	{Name: "arrow", Extension: ".arrow", pace: binaryPace, newFile: arrowfile.NewEncoder},
	{Name: "csv", Extension: ".csv", pace: pace{128 << 10, processors}, check: export.CheckCSV, newFile: export.NewCSV},
	{Name: "xye", Extension: ".xye", Folder: true, pace: rowPace, check: export.CheckXYE, newFolder: export.NewXYE},
	{Name: "nexus", Extension: ".nxs", pace: binaryPace, check: nexusfile.Check, newFile: nexusfile.NewEncoder},
	{Name: "png", Extension: ".png", Folder: true, Images: true, pace: rowPace, check: export.CheckPNG, newFolder: export.NewPNG},
	imageFormat("fits", ".fits", export.FITS),
	imageFormat("tiff", ".tif", export.TIFF),
	imageFormat("npy", ".npy", export.NPY),
	{Name: "poni", Extension: ".poni", pace: rowPace, check: export.CheckPONI, newFile: export.NewPONI},
}

// Formats lists the formats, the default first.
func Formats() []Format { return slices.Clone(formats) }

// Lookup finds a format by name.
func Lookup(name string) (Format, bool) {
	for _, f := range formats {
		if f.Name == name {
			return f, true
		}
	}
	return Format{}, false
}

// Check says why a table with this schema cannot be written in the format.
func (f Format) Check(schema *arrow.Schema) error {
	_, err := f.layout(schema)
	return err
}

func (f Format) layout(schema *arrow.Schema) (*rows.Layout, error) {
	l, err := rows.NewLayout(schema)
	if err == nil && f.check != nil {
		err = f.check(l)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", f.Name, err)
	}
	return l, nil
}
