package pipefile

import (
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
