package pipefile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"jobrunner/internal/flow"
)

// maxNameBytes leaves room in a 255-byte file name for an extension and a temporary suffix.
const maxNameBytes = 200

// Source spells an absolute path relative to root, or leaves it absolute if it lies outside.
func Source(root, path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(root, "/")+"/")
}

// jobName is always one file name, so it cannot lead out of the output folder.
func jobName(root string, input flow.Input) string {
	stem := filepath.Clean(input.Stem)
	name := Source(root, stem)
	if stem == root { // a series of files that have only numbers for names
		name = filepath.Base(root)
	}
	if input.Entry != "" {
		name += "/" + strings.Trim(input.Entry, "/")
	}
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\\' || r == unicode.ReplacementChar {
			return '_'
		}
		return r
	}, strings.ReplaceAll(name, "/", "__"))
	if len(name) <= maxNameBytes {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	tail := fmt.Sprintf("-%x", hash[:8])
	return strings.ToValidUTF8(name[:maxNameBytes-len(tail)], "") + tail
}

// compareNatural orders runs of digits by their value, and keeps a folder's files together.
func compareNatural(a, b string) int {
	x, y := a, b
	for x != "" && y != "" {
		i, j := leadingDigits(x), leadingDigits(y)
		order := 0
		if i > 0 && j > 0 {
			m, n := strings.TrimLeft(x[:i], "0"), strings.TrimLeft(y[:j], "0")
			order = cmp.Or(len(m)-len(n), strings.Compare(m, n))
		} else {
			i, j, order = 1, 1, rank(x[0])-rank(y[0])
		}
		if order != 0 {
			return order
		}
		x, y = x[i:], y[j:]
	}
	return cmp.Or(len(x)-len(y), strings.Compare(a, b))
}

func leadingDigits(s string) (n int) {
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}

func rank(c byte) int {
	if c == '/' {
		return -1
	}
	return int(c)
}
