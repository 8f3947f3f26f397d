package codec

import (
	"errors"
	"slices"

	"jobrunner/internal/bitstream"
)

// szip is the adaptive Rice code of CCSDS 121.0. Each line of samples is padded to whole blocks,
// and each block, or run of blocks of zeros, starts with the number of the option that codes it.
type szip struct {
	in              bitstream.Reader
	bits, blockSize int
	predicts        bool // samples are differences, but for the first of a line
}

var errSzip = errors.New("a run of zeros passes the end of its line")

// decodeSzip takes as parameters the options, the samples in a block, the bits in a sample and the samples in a line.
func decodeSzip(params []uint32, src []byte, limit int) ([]byte, error) {
	const highByteFirst, nearestNeighbour, longestLine = 16, 32, 4096
	options, blockSize, bits, lineLength := param(params, 0), param(params, 1), param(params, 2), param(params, 3)
	planes := 1
	if bits == 32 || bits == 64 { // such elements are coded as planes of bytes
		planes, bits = bits/8, 8
	}
	if blockSize < 2 || blockSize > 64 || blockSize%2 != 0 || bits < 1 || bits > 32 || lineLength < 1 || lineLength > longestLine {
		return nil, errParams
	}
	in := byteReader{rest: src}
	dst, err := allocate(uint64(in.littleEndian32()), limit)
	if err != nil || in.err != nil {
		return nil, errors.Join(err, in.err)
	}
	z := szip{bitstream.New(in.rest), bits, blockSize, options&nearestNeighbour != 0}
	if err := z.fill(dst, lineLength, options&highByteFirst != 0); err != nil || planes == 1 {
		return dst, err
	}
	return decodeShuffle([]uint32{uint32(planes)}, dst, limit)
}

// sizeClass is 0 for samples of one byte, 1 for two and 2 for four.
func (z *szip) sizeClass() int { return min((z.bits-1)/8, 2) }

func (z *szip) fill(dst []byte, lineLength int, bigEndian bool) error {
	e := elements{size: 1 << z.sizeClass(), bigEndian: bigEndian}
	line := make([]uint64, (lineLength+z.blockSize-1)/z.blockSize*z.blockSize)
	for part := range slices.Chunk(dst, lineLength*e.size) {
		samples := line[:len(part)/e.size]
		for done := 0; done < len(samples); {
			n, err := z.readBlocks(line, done)
			if err != nil {
				return err
			}
			done += n
		}
		if z.in.Overrun() {
			return errShort
		}
		if z.predicts {
			z.addUp(samples)
		}
		for i, sample := range samples {
			e.put(part[i*e.size:][:e.size], sample)
		}
	}
	return nil
}

// readBlocks decodes one option at a place in the line, and says how many samples that gave.
func (z *szip) readBlocks(line []uint64, at int) (int, error) {
	optionBits := 3 + z.sizeClass()
	option, block := int(z.in.Take(optionBits)), line[at:][:z.blockSize]
	paired := option == 0 && z.in.Take(1) == 1
	first := 0
	if z.predicts && at == 0 {
		block[0], first = z.in.Take(z.bits), 1
	}
	switch coded := block[first:]; {
	case paired:
		z.readPairs(block, first)
	case option == 0:
		n := z.zeroBlocks(at/z.blockSize, len(line)/z.blockSize) * z.blockSize
		if n > len(line)-at {
			return 0, errSzip
		}
		clear(line[at+first : at+n])
		return n, nil
	case option == 1<<optionBits-1:
		for i := range coded {
			coded[i] = z.in.Take(z.bits)
		}
	default:
		for i := range coded {
			coded[i] = z.in.Golomb(0) << (option - 1)
		}
		for i := range coded {
			coded[i] |= z.in.Take(option - 1)
		}
	}
	return z.blockSize, nil
}

// zeroBlocks reads the length of a run. One code stands for the rest of a segment of 64 blocks.
func (z *szip) zeroBlocks(done, all int) int {
	const restOfSegment, segment = 4, 64
	switch code := int(z.in.Golomb(0)); {
	case code == restOfSegment:
		return min(all-done, segment-done%segment)
	case code < restOfSegment:
		return code + 1
	default:
		return code
	}
}

// readPairs reads two samples from each code, which numbers the pairs in order of their sums.
func (z *szip) readPairs(block []uint64, first int) {
	for i := 0; i < len(block); i += 2 {
		second, sum := z.in.Golomb(0), uint64(0)
		for ; second > sum; sum++ {
			second -= sum + 1
		}
		if block[i+1] = second; i >= first {
			block[i] = sum - second
		}
	}
}

// addUp turns differences into samples. They alternate in sign for as long as there is room on both sides.
func (z *szip) addUp(samples []uint64) {
	top := uint64(1)<<z.bits - 1
	for i := 1; i < len(samples); i++ {
		before, code := samples[i-1], samples[i]
		switch room := min(before, top-before); {
		case code <= 2*room:
			samples[i] = before + (code>>1 ^ -(code & 1))
		case room != before:
			samples[i] = top - code
		}
	}
}
