package outdir

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/disk/disktest"
	"jobrunner/internal/provenance"
	"jobrunner/internal/record"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
)

// Jobs commit side by side, so the periodic sync of one may come just before the rename of another.
func TestCloseSyncsARenameThatAnEarlierSyncJustMissed(t *testing.T) {
	var f *Folder
	var synced sync.Map // since the table's file was renamed
	f = Open(disktest.FS(func(op disktest.Op, path string) error {
		if op == disktest.Sync {
			synced.Store(path, true)
		} else if op == disktest.Rename && filepath.Ext(path) == tempEnding {
			defer synced.Clear()
			return f.sync()
		}
		return nil
	}), t.TempDir(), "run")
	curves, recipe := testenv.Must(f.Survey("curves"))(t), provenance.Settings{{Key: "root", Value: "raw"}}
	if err := errors.Join(os.MkdirAll(filepath.Join(f.path, record.Folder, f.run), 0o777), curves.Claim(recipe)); err != nil {
		t.Fatal(err)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "job", Type: arrow.BinaryTypes.String}}, nil)
	draft := testenv.Must(curves.Draft("scan", table.Formats()[0], schema))(t)
	draft.State = &State{Origin: &Origin{}}
	if err := errors.Join(testenv.Must(draft.Create(""))(t).Close(), f.Commit([]*Draft{draft}), f.Close()); err != nil {
		t.Fatal(err)
	}
	if _, ok := synced.Load(curves.dir); !ok {
		t.Error("the table's folder was not synced after the file got its name")
	}
}
