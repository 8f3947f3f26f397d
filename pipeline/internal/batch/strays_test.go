package batch_test

import (
	"os"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"jobrunner/pipeline/internal/batch"
)

func TestACopyOfATableIsWarnedOfAndNotRerun(t *testing.T) {
	for _, name := range []string{"curves/copy.parquet", "curves/scan2_copy.parquet", "stats/copy.parquet"} {
		w := finished(t)
		want := w.tables("out")
		w.write("out/"+name, want["curves/scan2.parquet"])
		if warnings := w.rerun("out", nil, "scan2 done", "scan10 done").Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], name) {
			t.Errorf("with %s, the warnings are %q", name, warnings)
		}
		w.same(w.tables("again"), want)

		core, log := observer.New(zap.WarnLevel)
		w.machine.Log = zap.New(core)
		if w.upToDate(); log.Len() != 1 || log.FilterMessageSnippet("copy.parquet").Len() != 1 {
			t.Errorf("with %s, a run warns of %v", name, log.All())
		}
	}
}

func TestARenamedOrOverwrittenTableIsRerun(t *testing.T) {
	w := finished(t)
	want := w.tables("out")
	w.must(os.Rename(w.path("out/curves/scan2.parquet"), w.path("out/curves/best.parquet")))
	w.write("out/stats/scan10.parquet", want["stats/scan2.parquet"])
	w.rerun("out", nil, "scan2 done", "scan10 done")
	w.same(w.tables("again"), want)
}

func TestARerunRefusesTwoTablesOfOneName(t *testing.T) {
	w := finished(t)
	_, err := w.recall("out", batch.RerunOptions{Sets: []string{"write_stats.table=curves"}})
	w.mentions(err, "curves twice")
}

func TestAMissingReferenceHasARemedy(t *testing.T) {
	w := newWorld(t)
	w.write("ref/buffer.scan", "1")
	w.edit("pipeline.yaml", "bins: 1000", "bins: 1000, reference: ref/buffer.scan")
	w.expect(0, "scan2 done", "scan10 done")
	w.must(os.Rename(w.path("ref"), w.path("moved")))
	_, err := batch.Load(w.path("pipeline.yaml"), w.registry(), w.Overrides)
	w.mentions(err, w.path("ref"), "restore")
	_, err = w.recall("out", batch.RerunOptions{})
	w.mentions(err, w.path("ref"), "--set")
	w.rerun("out", []string{"tag.reference=" + w.path("moved/buffer.scan")}, "scan2 done", "scan10 done")
}
