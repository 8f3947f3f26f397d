package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// count spells a number of things, such as "1 job" or "1,200 frames".
func count[N int | int64](n N, plural string) string {
	if n == 1 {
		plural = strings.TrimSuffix(plural, "s")
	}
	return humanize.Comma(int64(n)) + " " + plural
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func span(seconds float64) string {
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.1f ms", seconds*1e3)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1e3)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func rate(perSecond float64, unit string) string {
	if perSecond < 100 {
		return fmt.Sprintf("%.3g %s/s", perSecond, unit)
	}
	return humanize.Comma(int64(math.Round(perSecond))) + " " + unit + "/s"
}

// nearby shortens a path below the working folder.
func nearby(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
