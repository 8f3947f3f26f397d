package plan

import (
	"jobrunner/internal/flow"
	"jobrunner/pipeline/internal/tabulate"
)

// pageBytes is how much of a result for the whole job is turned into records at once.
const pageBytes = 2 * mib

// Started is a pass at work in one slot.
type Started struct {
	Readers []flow.Reader // by vertex, for those that load
	Runs    []flow.Run    // by vertex, for the others
	// Results is pinned memory for the columns of each vertex that feeds a sink.
	Results map[*Vertex]*Page
}

// Page has room for this many records of each column, or for a tile's band of a frame.
type Page struct {
	Records int64
	Columns [][]byte
}

// Start gives every step of the pass its memory.
func (p *Pass) Start(layout Layout, arena *Arena) *Started {
	s := &Started{Readers: make([]flow.Reader, len(p.Vertices)), Runs: make([]flow.Run, len(p.Vertices)), Results: map[*Vertex]*Page{}}
	shapes := map[*Vertex]flow.Shape{}
	for i, v := range p.Vertices {
		// The bands of one frame pass through different slots, so what is summed over them has to be shared.
		arena.scratchShared = layout.BandRows > 0 && v.Step.Load == nil || v.below
		if v.Step.Load == nil {
			s.Runs[i], shapes[v] = v.Step.Start(arena, shapes[v.In[0]])
			continue
		}
		tile := flow.Shape{Records: layout.Records, Rows: atMost(v.Step.Out.Height, layout.BandRows)}
		shapes[v] = flow.Shape{Records: tile.Records, Rows: atMost(tile.Rows, layout.BlockRows)}
		s.Readers[i] = v.Step.Load(arena, tile, shapes[v].Rows)
	}
	for _, sink := range p.Sinks {
		if v := sink.From; s.Results[v] == nil {
			s.Results[v] = newPage(v, shapes[v].Records, layout.BandRows, arena)
		}
	}
	return s
}

func newPage(v *Vertex, records int64, bandRows int, arena *Arena) *Page {
	page := &Page{Records: records, Columns: make([][]byte, len(v.Step.Out.Columns))}
	if v.atEnd() {
		page.Records = min(records, max(1, pageBytes/tabulate.RowBytes(v.Step.Out)))
	}
	if v.atEnd() || v.givesWhole() && bandRows > 0 {
		bandRows = 0
		defer func(before int64) { arena.endPages += arena.used.Pinned - before }(arena.used.Pinned)
	}
	for i, column := range v.Step.Out.Columns {
		if !column.Hidden() {
			page.Columns[i] = arena.pinned(page.Records * v.Step.Out.BytesIn(column, flow.Box{Y1: bandRows}))
		}
	}
	return page
}

// atMost caps rows at a limit, of which 0 is none.
func atMost(rows, limit int) int {
	if limit == 0 {
		return rows
	}
	return min(rows, limit)
}
