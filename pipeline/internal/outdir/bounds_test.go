package outdir

import (
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"jobrunner/internal/disk"
	"jobrunner/internal/table"
	"jobrunner/internal/testenv"
)

// A rerun takes its jobs' names from the metadata of table files.
func TestAJobsNameIsNeverAPath(t *testing.T) {
	curves := testenv.Must(Open(disk.OS{}, t.TempDir(), "run").Survey("curves"))(t)
	for job, allowed := range map[string]bool{"a..b": true, "..a": true, "": false, ".": false, "..": false, "../a": false, "/a": false, "a/b": false} {
		_, err := curves.Draft(job, table.Formats()[0], arrow.NewSchema(nil, nil))
		if refused := err != nil && strings.Contains(err.Error(), "cannot be a job's name"); refused == allowed {
			t.Errorf("%q gives %v", job, err)
		}
	}
}
