package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// writeCluster lists stars as PSFEVENTS1: many faint ones in a crowd, a bright one with wide wings, and one on the edge.
func writeCluster(folder string) error {
	const faint = 400
	random := rand.New(rand.NewPCG(1, 2))
	// The sum of three even draws is bell-shaped.
	around := func(centre int) float64 {
		return float64(100*centre-2400+random.IntN(1601)+random.IntN(1601)+random.IntN(1601)) / 100
	}
	text := fmt.Appendf(nil, "PSFEVENTS1 160 96 %d 2.7 4.5 1e-4\n", faint+2)
	for range faint {
		text = fmt.Appendln(text, around(48), around(48), 1, 0.8, 0.5, 10, 11.88)
	}
	text = fmt.Appendln(text, 120.25, 40.75, 0.5, 0.8, 1, 1000, 30)
	text = fmt.Appendln(text, 110, 96, 1, 1, 1, 200, 11.88)
	return cmp.Or(os.MkdirAll(folder, 0o777), os.WriteFile(filepath.Join(folder, "stars.txt"), text, 0o666))
}
