package outdir

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestJobsInQuickSuccessionAreSyncedTogetherAndALoneOneAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const gap, jobs = time.Millisecond, 100
		folder, start := Open(nil, "out", "run"), time.Now()
		var synced [jobs]time.Duration
		var all sync.WaitGroup
		for i := range jobs {
			all.Go(func() {
				if err := folder.Sync(nil); err != nil {
					t.Error(err)
				}
				synced[i] = time.Since(start)
			})
			time.Sleep(gap)
		}
		all.Wait()
		moments := map[time.Duration]bool{}
		for i, moment := range synced {
			if moments[moment] = true; moment-time.Duration(i)*gap > syncBeat {
				t.Errorf("job %d waited until %v", i, moment)
			}
		}
		if synced[0] != 0 || len(moments) > int(jobs*gap/syncBeat)+2 {
			t.Errorf("the jobs were synced at %v", synced)
		}
	})
}
