package cbf

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"strings"

	"jobrunner/internal/imagefile/byteoffset"
	"jobrunner/internal/imagefile/raster"
)

// Encode gives a file as a Pilatus detector writes it, with a line "# Key Value" for each field.
func Encode(pixels []int32, width int, header raster.Header) []byte {
	data := byteoffset.Append(nil, pixels)
	digest := md5.Sum(data)
	lines := []string{
		"###CBF: VERSION 1.5", "", "data_frame", "",
		`_array_data.header_convention "PILATUS_1.2"`, "_array_data.header_contents", ";",
	}
	for _, field := range header {
		lines = append(lines, "# "+field.Key+" "+field.Value)
	}
	lines = append(lines, ";", "", "_array_data.data", ";", boundary,
		"Content-Type: application/octet-stream;",
		`     conversions="x-CBF_BYTE_OFFSET"`,
		"Content-Transfer-Encoding: BINARY",
		fmt.Sprint("X-Binary-Size: ", len(data)),
		"X-Binary-ID: 1",
		`X-Binary-Element-Type: "signed 32-bit integer"`,
		"X-Binary-Element-Byte-Order: LITTLE_ENDIAN",
		"Content-MD5: "+base64.StdEncoding.EncodeToString(digest[:]),
		fmt.Sprint("X-Binary-Number-of-Elements: ", len(pixels)),
		fmt.Sprint("X-Binary-Size-Fastest-Dimension: ", width),
		fmt.Sprint("X-Binary-Size-Second-Dimension: ", len(pixels)/width),
		"X-Binary-Size-Padding: 0",
		"", dataStart+string(data), boundary+"--", ";", "")
	return []byte(strings.Join(lines, "\r\n"))
}
