package batch_test

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"jobrunner/internal/disk/disktest"
	"jobrunner/pipeline/internal/batch"
)

// sketches counts the tables that a run's page has sketches of.
func (w *world) sketches(result *batch.Result) int {
	return strings.Count(w.files("out/_runs/" + result.Name)["report.html"], ` {"rows":`)
}

func TestAReportShowsTablesThatEarlierRunsMade(t *testing.T) {
	w := finished(t)
	w.write("raw/scan11.scan", "7")
	if n := w.sketches(w.expect(0, "scan2 up_to_date", "scan10 up_to_date", "scan11 done")); n != 6 {
		t.Errorf("the page has %d of 6 tables", n)
	}
	if idle := w.expect(0, "scan2 up_to_date", "scan10 up_to_date", "scan11 up_to_date"); idle.Report == "" || w.sketches(idle) != 0 {
		t.Errorf("the page %q of a run with nothing to do has %d tables", idle.Report, w.sketches(idle))
	}
}

func TestAReportCostsNoSyncAndFailsNoJob(t *testing.T) {
	for _, broken := range []disktest.Op{disktest.Create, disktest.Write, disktest.Close, disktest.Rename} {
		w := newWorld(t)
		w.fs = disktest.FS(func(op disktest.Op, path string) error {
			if ours := strings.HasPrefix(filepath.Base(path), "report."); ours && op == broken {
				return syscall.ENOSPC
			} else if ours && op == disktest.Sync {
				t.Errorf("%s is synced", path)
			}
			return nil
		})
		if result := w.expect(0, "scan2 done", "scan10 done"); result.Report != "" {
			t.Errorf("%s was written although every %s failed", result.Report, broken)
		}
		w.holds("out/_runs/*/*.partial")
	}
}
