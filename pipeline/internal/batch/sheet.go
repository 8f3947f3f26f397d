package batch

import (
	"fmt"
	"slices"
	"strings"
)

// checkSheet refuses to move a table for a cell that has made text of a column, if its jobs could then not be made again.
func (s *survey) checkSheet(t *target) error {
	for _, j := range s.jobs {
		i := slices.IndexFunc(j.products, func(p *product) bool { return p.table == t.Name })
		if i < 0 || !t.Has(j.name) {
			continue
		}
		cells := t.spoilingCells(j.products[i])
		if len(cells) == 0 {
			return nil
		}
		a := j.dryAttempt(j.products[i])
		defer a.main.release()
		a.checking = true
		if err := a.plan(); err != nil {
			return fmt.Errorf("%s, so the table %s would move to _old, and its job %s then fail (%w); correct the cell, or give --force",
				strings.Join(cells, "; "), t.Name, j.name, err)
		}
		break
	}
	return nil
}

// spoilingCells describes the cells that have made text of columns which the table has as numbers.
func (t *target) spoilingCells(p *product) (cells []string) {
	for _, c := range p.origin.Columns {
		if why := c.Label().WhyText; why != "" && t.Recipe.HasNumbers(c.Name) {
			cells = append(cells, fmt.Sprintf("%s where the column %q had only numbers", why, c.Name))
		}
	}
	return cells
}
