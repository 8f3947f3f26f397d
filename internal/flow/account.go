package flow

import (
	"maps"
	"sync"
)

// Account says what became of a job's frames or events. The zero value is ready, and safe for concurrent use.
type Account struct {
	mu       sync.Mutex
	totals   Totals
	rejected map[int64]bool
}

// Totals is an account at one moment. What a finished job expected and did not reject, it used.
type Totals struct {
	Expected int64
	Rejected int64
	Reasons  map[string]int64 // adds up to Rejected
	Counts   map[string]int64 // of other things, such as InvalidPixels
}

// Names in Totals.Counts.
const (
	InvalidPixels   = "invalid_pixels"
	SaturatedPixels = "saturated_pixels"
)

// Expect notes how many records the input should hold. Load stages read in step, so the largest number stands.
func (a *Account) Expect(records int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.totals.Expected = max(a.totals.Expected, records)
}

// Reject notes records that no other call rejects.
func (a *Account) Reject(reason string, records int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reject(reason, records)
}

// Pardon takes back the rejection of records that another branch has used.
func (a *Account) Pardon(reason string, records int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.totals.Rejected -= records
	if a.totals.Reasons = add(a.totals.Reasons, reason, -records); a.totals.Reasons[reason] == 0 {
		delete(a.totals.Reasons, reason)
	}
}

// RejectOnce notes one record by its number as loaded. If several branches reject it, the first reason stands.
func (a *Account) RejectOnce(reason string, record int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rejected == nil {
		a.rejected = map[int64]bool{}
	}
	if !a.rejected[record] {
		a.rejected[record] = true
		a.reject(reason, 1)
	}
}

func (a *Account) reject(reason string, records int64) {
	if records > 0 {
		a.totals.Rejected += records
		a.totals.Reasons = add(a.totals.Reasons, reason, records)
	}
}

// Count adds to a tally that is not of records.
func (a *Account) Count(name string, n int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.totals.Counts = add(a.totals.Counts, name, n)
}

// Totals returns a copy of the figures so far.
func (a *Account) Totals() Totals {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.totals
	t.Reasons, t.Counts = maps.Clone(t.Reasons), maps.Clone(t.Counts)
	return t
}

func add(tally map[string]int64, name string, n int64) map[string]int64 {
	if tally == nil {
		tally = map[string]int64{}
	}
	tally[name] += n
	return tally
}
