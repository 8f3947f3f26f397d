package csvevents

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"jobrunner/internal/eventfile/event"
	"jobrunner/internal/imagefile/raster"
)

// maxUTF16Bytes bounds the files that are converted in memory. It holds what a spreadsheet saves.
const maxUTF16Bytes = 64 << 20

// fromUTF16 gives any other text as it is.
func fromUTF16(src *raster.Source) (*raster.Source, error) {
	switch head := src.Head(); {
	case !bytes.HasPrefix(head, []byte("\xff\xfe")) && !bytes.HasPrefix(head, []byte("\xfe\xff")):
		return src, nil
	case src.Size() > maxUTF16Bytes:
		return nil, errors.New(`it is UTF-16 text of over 64 MiB; save it as "CSV UTF-8"`)
	case src.Size() == 2 || src.Size()%2 != 0:
		return nil, event.Incomplete("the file is cut short: it is UTF-16 text of %d bytes", src.Size())
	}
	stored, err := src.Bytes(0, src.Size())
	if err != nil {
		return nil, err
	}
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(stored)
	if err != nil {
		return nil, fmt.Errorf("read as UTF-16: %w", err)
	}
	return raster.InMemory(text), nil
}

// legible takes a name or unit that is not UTF-8 for Windows-1252, in which Excel saves plain CSV.
func legible(text string) string {
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a letter
	}
	return text
}
