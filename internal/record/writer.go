package record

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"

	"jobrunner/internal/disk"
	"jobrunner/internal/table"
)

// Unfinished ends the name of whatever in a run's folder is still being written, or was when the run was killed.
const Unfinished = ".partial"

// Writer writes the record of a run in progress.
type Writer struct {
	*timings
	Dir string
	fs  disk.FS
	log logFile
}

// Start makes the run's folder in run.Output, with run.json in it.
func Start(fs disk.FS, run *Run) (_ *Writer, err error) {
	w := &Writer{fs: fs, Dir: run.Folder()}
	if err := fs.MkdirAll(w.Dir); err != nil {
		return nil, err
	}
	if err := w.writeRun(run); err != nil {
		return nil, err
	}
	if w.log.file, err = fs.Create(w.path(LogFile)); err != nil {
		return nil, err
	}
	traceFile, err := fs.Create(w.path(TraceFile) + Unfinished)
	if err != nil {
		return nil, cmp.Or(err, w.log.close())
	}
	timings, err := w.createTable(TimingsFile, timingsSchema)
	if err != nil {
		return nil, cmp.Or(err, w.log.close(), traceFile.Close())
	}
	w.timings = newTimings(run.Start, timings, newTrace(traceFile))
	return w, nil
}

func (w *Writer) path(name string) string { return filepath.Join(w.Dir, name) }

func (w *Writer) writeRun(run *Run) error {
	return disk.Replace(w.fs, w.path(RunFile), w.path(RunFile)+Unfinished, disk.JSON(run))
}

type oneFile struct {
	fs   disk.FS
	path string
}

func (o oneFile) Create(string) (table.File, error) { return o.fs.Create(o.path) }

func (w *Writer) createTable(name string, schema *arrow.Schema) (table.Writer, error) {
	format, _ := table.Lookup("parquet")
	return table.NewWriter(format, oneFile{w.fs, w.path(name) + Unfinished}, schema)
}

// Tee returns a logger that writes to log.jsonl as well as to log.
func (w *Writer) Tee(log *zap.Logger) *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.TimeKey, config.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	file := zapcore.NewCore(zapcore.NewJSONEncoder(config), zapcore.AddSync(&w.log), zapcore.InfoLevel)
	return log.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return zapcore.NewTee(core, file) }))
}

// Close completes every file but run.json, and fills in the run's counts and phases.
func (w *Writer) Close(run *Run, jobs []Job) error {
	var files errgroup.Group
	files.Go(func() error { return w.writeJobs(jobs) })
	files.Go(w.log.close)
	files.Go(func() error {
		if err := w.closeTimings(); err != nil {
			return err
		}
		files.Go(func() error { return w.publish(TraceFile) })
		return w.publish(TimingsFile)
	})
	err := files.Wait()
	run.Phases, run.Counts = w.phases, map[Status]int{}
	for _, job := range jobs {
		run.Counts[job.Status]++
	}
	return incomplete(err)
}

// Finish writes run.json for the last time, after Close.
func (w *Writer) Finish(run *Run) error {
	return incomplete(cmp.Or(w.writeRun(run), w.fs.Sync(w.Dir)))
}

func incomplete(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the run's record is incomplete: %w", err)
}

func (w *Writer) writeJobs(jobs []Job) error {
	writer, err := w.createTable(JobsFile, jobsSchema)
	if err != nil {
		return err
	}
	rows := jobsRecord(jobs)
	defer rows.Release()
	if err := cmp.Or(writer.Write(rows), writer.Close()); err != nil {
		return err
	}
	return w.publish(JobsFile)
}

func (w *Writer) publish(name string) error {
	if err := w.fs.Sync(w.path(name) + Unfinished); err != nil {
		return err
	}
	return w.fs.Rename(w.path(name)+Unfinished, w.path(name))
}

// logFile keeps its first failure for the end of the run, where zap would print one for every line.
type logFile struct {
	mu     sync.Mutex
	file   disk.File
	err    error
	closed bool
}

func (l *logFile) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil && !l.closed {
		_, l.err = io.WriteString(l.file, Printable(strings.TrimSuffix(string(line), "\n"))+"\n")
	}
	return len(line), nil
}

func (l *logFile) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	return cmp.Or(l.err, l.file.Close())
}
