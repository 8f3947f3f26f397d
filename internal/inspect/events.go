package inspect

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"jobrunner/internal/eventfile"
	"jobrunner/internal/eventfile/event"
)

// Events is what load_events would read.
type Events struct {
	Count   int64    `json:"count"`
	Columns []Column `json:"columns"`
	Omitted []Field  `json:"omitted,omitempty"` // columns that cannot be read, and why
}

// readEvents fails only for a file of events that is damaged or incomplete. Any other leaves Events nil.
func (r *Report) readEvents(hdu *int) error {
	file, err := eventfile.Open(r.Path, event.Options{HDU: hdu})
	if errors.Is(err, event.ErrDamaged) || errors.Is(err, event.ErrIncomplete) {
		return err
	}
	if file == nil {
		return nil
	}
	// Text has no signature, and almost any passes for a table.
	if file.Format != "csv" || namedAsTable(r.Path) {
		r.Events, r.Scans = &Events{Count: file.Events}, nil
		r.Format = cmp.Or(r.Format, file.Format)
		for _, c := range file.Columns {
			r.Events.Columns = append(r.Events.Columns, Column{c.Name, c.Type.String(), c.Unit})
		}
		for _, omission := range file.Omitted {
			r.Events.Omitted = append(r.Events.Omitted, Field{omission.Name, omission.Reason.Error()})
		}
	}
	return file.Close()
}

func namedAsTable(path string) bool {
	endings := strings.Split(strings.ToLower(filepath.Base(path)), ".")[1:]
	return slices.ContainsFunc(endings, func(ending string) bool { return slices.Contains([]string{"csv", "tsv", "txt", "dat"}, ending) })
}
