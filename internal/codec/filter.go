// Package codec undoes the filters that HDF5 files apply to their chunks.
package codec

import (
	"errors"
	"fmt"
)

// Numbers of the filters that other packages treat specially.
const (
	Gzip       = 1
	Shuffle    = 2
	Fletcher32 = 3
	LZ4        = 32004
	Bitshuffle = 32008
)

// A decoder undoes one filter. It gives at most limit bytes, and leaves src as it is.
type decoder func(params []uint32, src []byte, limit int) ([]byte, error)

// filters follows The HDF Group's register. Those without a decoder are known only by name.
var filters = map[int]struct {
	name   string
	decode decoder
}{
	Gzip:       {"gzip", whole(inflate)},
	Shuffle:    {"shuffle", decodeShuffle},
	Fletcher32: {"fletcher32", decodeFletcher32},
	4:          {"szip", decodeSzip},
	5:          {"nbit", decodeNBit},
	6:          {"scaleoffset", decodeScaleOffset},
	305:        {"LZO", nil},
	307:        {"bzip2", whole(bunzip2)},
	32000:      {"LZF", whole(unLZF)},
	32001:      {"Blosc", decodeBlosc},
	32002:      {"MAFISC", nil},
	32003:      {"Snappy", nil},
	LZ4:        {"LZ4", decodeLZ4},
	32005:      {"APAX", nil},
	32006:      {"CBF", nil},
	32007:      {"JPEG-XR", nil},
	Bitshuffle: {"bitshuffle", decodeBitshuffle},
	32009:      {"SPDP", nil},
	32010:      {"LPC-Rice", nil},
	32011:      {"CCSDS-123", nil},
	32012:      {"JPEG-LS", nil},
	32013:      {"ZFP", nil},
	32014:      {"fpzip", nil},
	32015:      {"Zstandard", whole(unzstd)},
	32016:      {"B3D", nil},
	32017:      {"SZ", nil},
	32018:      {"FCIDECOMP", nil},
	32019:      {"JPEG", nil},
	32020:      {"VBZ", nil},
	32021:      {"FAPEC", nil},
	32022:      {"BitGroom", nil},
	32023:      {"Granular BitRound", nil},
	32024:      {"SZ3", nil},
	32025:      {"Delta-Rice", nil},
	32026:      {"Blosc2", decodeBlosc2},
	32027:      {"FLAC", nil},
	32028:      {"SPERR", nil},
	32029:      {"TERSE/PROLIX", nil},
}

var (
	errShort    = errors.New("the chunk is cut short")
	errTooLarge = errors.New("the data decode to more bytes than the chunk can hold")
)

// FilterName is the name under which a filter is registered, or "" if none is known.
func FilterName(id int) string { return filters[id].name }

// DecodeFilter undoes one filter of a chunk whose raw size is sizeHint. params are the filter's client data.
// src is not changed, but the result may share its memory.
//
// The result may be somewhat larger than sizeHint, since another filter may lie beneath this one, but no size
// that src declares can make it much larger. The caller checks the size after the last filter.
func DecodeFilter(id int, params []uint32, src []byte, sizeHint int) ([]byte, error) {
	filter := filters[id]
	label := fmt.Sprintf("HDF5 filter %d", id)
	if filter.name != "" {
		label += " (" + filter.name + ")"
	}
	if filter.decode == nil {
		return nil, unsupported(label + " is not supported: rewrite the dataset with gzip, LZ4, bitshuffle or Zstandard, for example with h5repack")
	}
	raw, err := filter.decode(params, src, sizeHint+sizeHint/16+1024)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	return raw, nil
}

// unsupported is a refusal of data that are sound, as against damaged.
type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }

// whole is the filter that passes a chunk to a compressor in one piece.
func whole(decompress decompressor) decoder {
	return func(_ []uint32, src []byte, limit int) ([]byte, error) {
		dst := make([]byte, limit)
		n, err := decompress(dst, src)
		if err != nil {
			return nil, err
		}
		return dst[:n], nil
	}
}

// allocate makes room for the size that a chunk's header declares.
func allocate(declared uint64, limit int) ([]byte, error) {
	if declared > uint64(limit) {
		return nil, fmt.Errorf("the header declares %d bytes, more than the chunk can hold", declared)
	}
	return make([]byte, declared), nil
}

// param is a filter's parameter. Writers may leave out trailing zeros.
func param(params []uint32, i int) int {
	if i >= len(params) {
		return 0
	}
	return int(params[i])
}
