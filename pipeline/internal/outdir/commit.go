package outdir

import (
	"fmt"
	"time"

	"jobrunner/internal/provenance"
)

// Sync makes drafts durable, once their files are closed.
func (f *Folder) Sync(drafts []*Draft) error {
	f.awaitCompany()
	return overlap(drafts, func(d *Draft) error {
		d.mu.Lock()
		err := d.makeFolder() // of a table without rows
		paths := d.paths
		d.mu.Unlock()
		if err != nil {
			return err
		}
		return overlap(paths, d.table.folder.fs.Sync)
	})
}

// syncBeat is how often short jobs are synced. Files that are synced together share the writes of their folder and inodes.
const syncBeat = 12 * time.Millisecond

// awaitCompany waits for the next beat, if another job has come within the last.
func (f *Folder) awaitCompany() {
	now := time.Now()
	if last := f.lastJob.Swap(now.UnixNano()); now.UnixNano()-last < int64(syncBeat) {
		time.Sleep(now.Truncate(syncBeat).Add(syncBeat).Sub(now))
	}
}

// Commit puts one job's synced drafts in place of what they replace, and then saves their states.
// After a failure none of them is under its final name.
func (f *Folder) Commit(drafts []*Draft) error {
	err := commit(drafts)
	f.syncSoon()
	return err
}

func commit(drafts []*Draft) error {
	for _, d := range drafts {
		d.mu.Lock()
		defer d.mu.Unlock()
	}
	var renamed []*Draft
	rename := func(d *Draft) error {
		err := d.table.folder.rename(d.temp, d.final)
		if err == nil {
			renamed = append(renamed, d)
		}
		return err
	}
	for _, step := range []func(*Draft) error{(*Draft).prepare, (*Draft).makeWay, rename, (*Draft).save} {
		for _, d := range drafts {
			if err := step(d); err != nil {
				for _, d := range renamed {
					_ = d.table.folder.fs.Rename(d.final, d.temp) // if it stays, it is whole and only lacks a state
				}
				return fmt.Errorf("%s: %w", d.table.Name, err)
			}
		}
	}
	for _, d := range drafts {
		d.ended = true
	}
	return nil
}

// prepare checks the claim while the draft lies in the folder. A run that takes the folder later moves the draft with it.
func (d *Draft) prepare() (err error) {
	if d.ended {
		return errClosed
	}
	d.State.Table.Stamp = provenance.Stat(d.temp)
	if d.State.Table.Sample, err = provenance.Sample(d.temp); err != nil {
		return err
	}
	if err := d.table.checkClaim(); err != nil || !d.isDataset {
		return err
	}
	return d.table.settleColumns()
}

func (d *Draft) makeWay() error { return d.table.folder.displace(d.final) }

func (d *Draft) save() error { return d.table.Save(d.State) }
