package bench

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// The variants from which the limit follows.
const (
	fromCache   = "from the page cache"
	fromStorage = "from storage"
	upload      = "pinned memory to device"
	feed        = "feed limit: read and send"
	wholeChain  = "decode, census and integrate"
)

func (r *Report) find(variant string) *Result {
	for _, b := range r.Benchmarks {
		for _, result := range b.Results {
			if result.Variant == variant {
				return result
			}
		}
	}
	return nil
}

// limit says in a sentence what holds back the integration of a compressed scan.
func (r *Report) limit() string {
	chain, cached, stored, sent, fed := r.find(wholeChain), r.find(fromCache), r.find(fromStorage), r.find(upload), r.find(feed)
	onCPU := r.Device.Name == "cpu"
	if chain == nil || cached == nil || fed == nil && !onCPU {
		return ""
	}
	frameBytes := float64(chain.Bytes) / float64(chain.Items)
	reading := cmp.Or(stored, cached)
	cause, supply, compute := "reading "+reading.Variant, reading.Rate/frameBytes, chain.Rate
	switch {
	case onCPU: // the same cores copy out of the page cache
		compute = 1 / (1/compute + frameBytes/cached.Rate)
	case sent.Rate < reading.Rate:
		cause, supply = "the bus", fed.Rate/frameBytes
	default:
		supply = min(supply, fed.Rate/frameBytes)
	}
	const start = "Integrating such frames is limited here by %s, to about %s frames/s; %s could take %s."
	if supply < compute {
		return fmt.Sprintf(start, cause, roughly(supply), "the kernels", roughly(compute))
	}
	return fmt.Sprintf(start, "the kernels on "+r.Device.Name, roughly(compute), cause, roughly(supply))
}

// roughly keeps two digits.
func roughly(rate float64) string {
	if rate < 10 {
		return fmt.Sprintf("%.2g", rate)
	}
	step := math.Pow10(int(math.Log10(rate)) - 1)
	return humanize.Comma(int64(math.Round(rate/step) * step))
}
