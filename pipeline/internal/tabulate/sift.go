package tabulate

import "jobrunner/internal/flow"

// selection is N records: those of the box or, if some were omitted, those at the kept distances from its first.
type selection struct {
	flow.Box
	kept []int64
}

// sift copies the records that are not omitted. Other tables may be made from the same columns.
func sift(desc *flow.Desc, box flow.Box, columns [][]byte) (selection, [][]byte) {
	s := selection{Box: box, kept: make([]int64, 0, box.N)}
	for i := range box.N {
		if !desc.Omit(columns, i) {
			s.kept = append(s.kept, i)
		}
	}
	if s.N = int64(len(s.kept)); s.N == box.N {
		return s, columns
	}
	sifted := make([][]byte, len(columns))
	for c, column := range desc.Columns {
		if column.Hidden() {
			continue
		}
		size := column.Bytes()
		sifted[c] = make([]byte, 0, s.N*size)
		for _, i := range s.kept {
			sifted[c] = append(sifted[c], columns[c][i*size:][:size]...)
		}
	}
	return s, sifted
}
