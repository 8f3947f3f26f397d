package outdir

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"jobrunner/internal/provenance"
)

// Differs reports whether the folder has files that another recipe made.
func (t *Table) Differs(recipe provenance.Settings) bool {
	return len(t.files) > 0 && t.Recipe.Digest() != recipe.Digest()
}

// Moves reports whether a Claim for the recipe would move the folder to _old, with all that is in it.
func (t *Table) Moves(recipe provenance.Settings) bool {
	return (t.marked || len(t.files) > 0) && t.Recipe.Digest() != recipe.Digest()
}

// Claim readies the folder for files of a recipe. What another recipe made moves to _old first.
func (t *Table) Claim(recipe provenance.Settings) error {
	t.claimed = recipe.Digest()
	now, err := t.marker()
	switch {
	case err != nil:
	case now.Digest() == t.claimed && t.Recipe.Digest() == t.claimed:
		err = t.mergeJournals()
	case now.Digest() == t.claimed: // a run like this one has just been here
		t.columns.names = nil
	case now != nil && now.Digest() != t.Recipe.Digest():
		err = t.errTaken()
	default:
		err = t.mark(recipe)
	}
	if err != nil {
		return err
	}
	return t.folder.mkdir(t.dir)
}

// mark takes these steps so that, between any two, the folder's files have the recipe that is named or none is named.
func (t *Table) mark(recipe provenance.Settings) error {
	f := t.folder
	if t.stateFound || t.marked {
		if err := f.displace(t.stateDir); err != nil {
			return err
		}
	}
	if t.marked || t.Differs(recipe) {
		t.columns.names = nil
		if err := overlap(slices.Collect(maps.Keys(t.temps)), t.Sweep); err != nil {
			return err
		}
		if err := f.displace(t.dir); err != nil {
			return err
		}
		if err := f.sync(); err != nil {
			return err
		}
	}
	if err := f.mkdir(filepath.Dir(t.stateDir)); err != nil {
		return err
	}
	if err := f.publish(t.stateDir, recipeFile, recipe); err != nil {
		return err
	}
	return t.checkClaim()
}

// checkClaim reads the marker for every job, but parses it only if it differs from the last one that was the claim.
func (t *Table) checkClaim() error {
	text, err := os.ReadFile(filepath.Join(t.stateDir, recipeFile))
	if known := t.claimText.Load(); err == nil && known != nil && bytes.Equal(text, *known) {
		return nil
	} else if unlessAbsent(err) != nil {
		return err
	}
	var now provenance.Settings
	if json.Unmarshal(text, &now) != nil || now.Digest() != t.claimed {
		return t.errTaken()
	}
	t.claimText.Store(&text)
	return nil
}

func (t *Table) errTaken() error {
	return fmt.Errorf("another run has taken %s for a different recipe; give one of them another --output", t.dir)
}
