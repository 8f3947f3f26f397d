// Package cbf reads and writes the Crystallographic Binary File, as Pilatus detectors write it.
package cbf

import (
	"bytes"
	"strings"

	"jobrunner/internal/dtype"
	"jobrunner/internal/imagefile/byteoffset"
	"jobrunner/internal/imagefile/raster"
)

const (
	boundary  = "--CIF-BINARY-FORMAT-SECTION--"
	dataStart = "\x0c\x1a\x04\xd5"
)

var elementTypes = map[string]dtype.Type{
	"signed 8-bit integer": dtype.Int8, "unsigned 8-bit integer": dtype.Uint8,
	"signed 16-bit integer": dtype.Int16, "unsigned 16-bit integer": dtype.Uint16,
	"signed 32-bit integer": dtype.Int32, "unsigned 32-bit integer": dtype.Uint32,
	"signed 64-bit integer": dtype.Int64, "unsigned 64-bit integer": dtype.Uint64,
	"signed 32-bit real ieee": dtype.Float32, "signed 64-bit real ieee": dtype.Float64,
}

// Detect reports whether a file that starts with head is a CBF.
func Detect(head []byte) bool {
	return len(head) >= 6 && bytes.EqualFold(head[:6], []byte("###CBF")) || bytes.Contains(head, []byte("\n"+boundary))
}

type image struct{ *raster.Stack }

// Open reads the description of each binary section. The rest of the header is parsed when it is asked for.
func Open(src *raster.Source) (raster.Image, error) {
	stack, err := raster.ReadStack(src, 0, func(offset int64) (*raster.Part, error) { return readSection(src, offset) })
	return image{stack}, err
}

// readSection reads the first binary section after offset, or gives nil if there is none.
func readSection(src *raster.Source, offset int64) (*raster.Part, error) {
	text, err := src.Scan(offset, func(stretch []byte, last bool) int {
		if end := bytes.Index(stretch, []byte(dataStart)); end >= 0 {
			return end
		}
		// With no binary data ahead, this is the file's trailer or a section that is encoded as text.
		if closing := bytes.LastIndex(stretch, []byte(boundary+"--")); closing >= 0 && bytes.Contains(stretch[:closing], []byte("Content-Transfer")) {
			return closing
		}
		if last && offset > 0 && !bytes.Contains(stretch, []byte("Content-")) {
			return 0
		}
		return -1
	})
	if err != nil || offset > 0 && len(text) == 0 {
		return nil, err
	}
	start := bytes.LastIndex(text, []byte(boundary))
	if start < 0 {
		return nil, raster.Damaged(offset+int64(len(text)), "binary data start without a description")
	}
	return describe(src, appendMIME(make(raster.Header, 0, 16), string(text[start:])), offset, int64(len(text)))
}

func describe(src *raster.Source, mime raster.Header, offset, headerSize int64) (*raster.Part, error) {
	if encoding, ok := mime.Text("Content-Transfer-Encoding"); ok && !strings.EqualFold(encoding, "BINARY") {
		return nil, raster.Unsupported("CBF data encoded as %q; convert the file with cif2cbf -e none", encoding)
	}
	name, ok := mime.Text("X-Binary-Element-Type")
	if !ok {
		name = "unsigned 32-bit integer"
	}
	element, ok := elementTypes[strings.ToLower(name)]
	if !ok {
		return nil, raster.Unsupported("CBF elements of type %q", name)
	}
	numbers := raster.Integers{Header: mime, Offset: offset}
	stored := numbers.Required("X-Binary-Size")
	depth := max(numbers.Optional("X-Binary-Size-Third-Dimension", 1), 1)
	height, width := numbers.Required("X-Binary-Size-Second-Dimension"), numbers.Required("X-Binary-Size-Fastest-Dimension")
	count := numbers.Optional("X-Binary-Number-of-Elements", depth*height*width)
	if numbers.Err != nil {
		return nil, numbers.Err
	}
	array, err := raster.NewArray(offset, element, depth, height, width)
	if err != nil {
		return nil, err
	}
	if count != array.Pixels() {
		return nil, raster.Damaged(offset, "%d elements do not make %d × %d × %d pixels", count, depth, height, width)
	}
	order, _ := mime.Text("X-Binary-Element-Byte-Order")
	part := &raster.Part{Array: array, HeaderOffset: offset, HeaderSize: headerSize, BigEndian: strings.EqualFold(order, "BIG_ENDIAN")}
	data := offset + headerSize + int64(len(dataStart))
	switch method := compression(mime); method {
	case "X-CBF_BYTE_OFFSET":
		return part, byteoffset.Store(part, src, data, stored)
	case "", "X-CBF_NONE":
		if stored > part.Bytes() {
			return nil, raster.Damaged(offset, "%d bytes are too many for %d uncompressed pixels", stored, count)
		}
		return part, part.Store(data, stored, nil)
	default:
		return nil, raster.Unsupported("CBF compression %q; convert the file with cif2cbf -c byte_offset", method)
	}
}

// compression is the conversions parameter of the content type, in capitals.
func compression(mime raster.Header) string {
	content, _ := mime.Text("Content-Type")
	_, method, _ := strings.Cut(strings.ToUpper(content), "CONVERSIONS")
	method, _, _ = strings.Cut(method, ";")
	return strings.Trim(method, `="' `)
}

func (i image) Header(frame int) (raster.Header, error) {
	text, err := i.HeaderText(frame)
	if err != nil {
		return nil, err
	}
	start := max(strings.LastIndex(text, boundary), 0)
	items := text[:start]
	if _, rest, later := strings.Cut(items, boundary+"--"); later {
		_, items, _ = strings.Cut(rest, ";") // which closes the value that held the section before
	}
	return appendMIME(parseCIF(items), text[start:]), nil
}

func (image) Validity(header raster.Header) raster.Validity {
	validity := header.PilatusValidity()
	if overload, err := header.Number("_array_intensities.overload"); err == nil && overload > 0 {
		validity.HasSaturation, validity.Saturation = true, overload
	}
	if undefined, err := header.Number("_array_intensities.undefined_value"); err == nil {
		validity.HasBlank, validity.Blank = true, undefined
	}
	return validity
}
