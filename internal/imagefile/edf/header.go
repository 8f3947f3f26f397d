package edf

import (
	"fmt"
	"slices"
	"strings"

	"jobrunner/internal/imagefile/raster"
)

// parse reads the "key = value ;" entries of a header.
func parse(text string) raster.Header {
	header := make(raster.Header, 0, 32)
	for entry := range strings.SplitSeq(strings.TrimLeft(text, padding+"{"), ";") {
		if key, value, ok := strings.Cut(entry, "="); ok {
			key = key[strings.LastIndexByte(strings.TrimRight(key, padding), '\n')+1:] // a comment may follow the semicolon above
			header = append(header, raster.Field{Key: strings.Trim(key, padding), Value: strings.Trim(value, padding)})
		}
	}
	return header
}

// defaults keeps the fields of a general block that are not about the block itself.
func defaults(general raster.Header) raster.Header {
	return slices.DeleteFunc(general, func(f raster.Field) bool {
		return strings.HasPrefix(f.Key, "EDF_") || strings.EqualFold(f.Key, "Size")
	})
}

// Preamble is the header that makes the little-endian pixels after it a frame. Frames may follow one another in a file.
func Preamble(layout raster.Layout, header raster.Header) []byte {
	text := fmt.Appendf(nil, "{\nHeaderID = EH:000001:000000:000000 ;\nByteOrder = LowByteFirst ;\nDataType = %s ;\nDim_1 = %d ;\nDim_2 = %d ;\nSize = %d ;\n",
		typeNames[layout.Type][0], layout.Width, layout.Height, layout.Bytes())
	for _, field := range header {
		text = fmt.Appendf(text, "%s = %s ;\n", field.Key, field.Value)
	}
	return fmt.Appendf(text, "%*s}\n", -(len(text)+2)&511, "")
}
