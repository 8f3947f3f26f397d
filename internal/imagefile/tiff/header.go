package tiff

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"jobrunner/internal/imagefile/raster"
)

// Other tags go by their number.
var tagNames = map[uint16]string{
	tagSubfileType: "NewSubfileType", tagWidth: "ImageWidth", tagHeight: "ImageLength", tagBits: "BitsPerSample",
	tagCompression: "Compression", tagPhotometric: "PhotometricInterpretation", tagFillOrder: "FillOrder",
	269: "DocumentName", tagDescription: "ImageDescription", 271: "Make", 272: "Model", tagStripOffsets: "StripOffsets",
	274: "Orientation", tagSamples: "SamplesPerPixel", tagRowsPerStrip: "RowsPerStrip", tagStripByteCounts: "StripByteCounts",
	280: "MinSampleValue", 281: "MaxSampleValue", 282: "XResolution", 283: "YResolution", 284: "PlanarConfiguration",
	285: "PageName", 296: "ResolutionUnit", 297: "PageNumber", 305: "Software", 306: "DateTime", 315: "Artist",
	316: "HostComputer", tagPredictor: "Predictor", tagTileWidth: "TileWidth", tagTileHeight: "TileLength",
	tagTileOffsets: "TileOffsets", tagTileByteCounts: "TileByteCounts", tagSampleFormat: "SampleFormat",
	340: "SMinSampleValue", 341: "SMaxSampleValue", 33432: "Copyright", 33434: "ExposureTime", 42113: "GDAL_NODATA",
}

const (
	// EPICS areaDetector writes each attribute as "Name:value" in a tag from this one on.
	firstAttributeTag = 65000
	// Longer lists of numbers are tables, not header fields.
	maxListed = 16
)

// header gives the tags, then the fields inside their text.
func (d *directory) header() raster.Header {
	var tags, inner raster.Header
	room := int64(raster.MaxHeader)
	for _, e := range d.entries {
		name, ok := tagNames[e.tag]
		if !ok {
			name = strconv.Itoa(int(e.tag))
		}
		if e.kind != typeASCII {
			if e.count <= maxListed && e.kind != typeUndefined {
				tags = append(tags, raster.Field{Key: name, Value: d.list(e)})
			}
			continue
		}
		text := d.text(e, room)
		room -= min(e.count, room)
		tags = append(tags, raster.Field{Key: name, Value: text})
		if e.tag == tagDescription {
			inner = appendDescription(inner, text)
		} else if key, value, ok := strings.Cut(text, ":"); ok && e.tag >= firstAttributeTag {
			inner = append(inner, raster.Field{Key: key, Value: strings.TrimSpace(value)})
		}
	}
	return append(tags, inner...)
}

func (d *directory) text(e entry, limit int64) string {
	text, _, _ := strings.Cut(string(d.values(e, limit)), "\x00")
	return strings.TrimSpace(text)
}

func (d *directory) list(e entry) string {
	var texts []string
	for value := range slices.Chunk(d.values(e, maxListed), int(typeSizes[e.kind])) {
		texts = append(texts, fmt.Sprint(d.decode(e.kind, value)))
	}
	return strings.Join(texts, " ")
}

func (d *directory) decode(kind uint16, value []byte) any {
	signed := func(b []byte) int64 { return d.unsigned(b) << (64 - 8*len(b)) >> (64 - 8*len(b)) }
	switch kind {
	case typeRational:
		return float64(d.unsigned(value[:4])) / float64(d.unsigned(value[4:]))
	case typeSignedRational:
		return float64(signed(value[:4])) / float64(signed(value[4:]))
	case typeFloat:
		return math.Float32frombits(d.order.Uint32(value))
	case typeDouble:
		return math.Float64frombits(d.order.Uint64(value))
	case 6, 8, 9, 17: // the signed integers
		return signed(value)
	}
	return uint64(d.unsigned(value))
}

// appendDescription adds the lines of a Pilatus header, and the "key=value" lines that ImageJ and fabio write.
func appendDescription(header raster.Header, text string) raster.Header {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "#") {
			header = header.AppendPilatus(line)
		} else if key, value, ok := strings.Cut(line, "="); ok && !strings.ContainsAny(key, "<{") {
			header = append(header, raster.Field{Key: strings.TrimSpace(key), Value: strings.TrimSpace(value)})
		}
	}
	return header
}

var shapeInJSON = regexp.MustCompile(`^\{"shape": (\[[\d, ]+\])`)

// stackAxes gives the leading axes that ImageJ or tifffile describes, if any.
func stackAxes(description string, frame raster.Layout) []int64 {
	var axes []int64
	if match := shapeInJSON.FindStringSubmatch(description); match != nil && json.Unmarshal([]byte(match[1]), &axes) == nil {
		if lead := len(axes) - 2; lead > 0 && axes[lead] == int64(frame.Height) && axes[lead+1] == int64(frame.Width) {
			return axes[:lead]
		}
		return nil
	}
	if !strings.HasPrefix(description, "ImageJ=") {
		return nil
	}
	numbers := raster.Integers{Header: appendDescription(nil, description)}
	for _, key := range []string{"frames", "slices", "channels"} {
		if length := numbers.Optional(key, 1); length > 1 {
			axes = append(axes, length)
		}
	}
	images := numbers.Optional("images", 1)
	if product, _ := raster.Product(axes...); product != images {
		return []int64{images}
	}
	return axes
}
