//go:build !purego

package vector

import "jobrunner/internal/dtype"

// Locate reports whether it has stored the places that it narrows those before down to. The two may be the same.
// It leaves integers that do not fit in 31 bits to the byte code.
func (a *StoredAxis) Locate(place []int32, before *[Events]int32, stored []byte, room *[Events]int32) bool {
	if !whole(place) {
		return false
	}
	values := &dtype.View[int32](stored[:4*Events])[0]
	if a.stored.IsFloat() {
		locateFloatsAVX2(&place[0], &before[0], values, a)
		return true
	}
	if anyTopBitAVX2(values) {
		return false
	}
	for i := range a.divisions {
		divideAVX2(&room[0], values, &a.divisions[i])
		values = &room[0]
	}
	locateIntegersAVX2(&place[0], &before[0], values, a)
	return true
}

//go:noescape
func locateFloatsAVX2(place, before, values *int32, along *StoredAxis)

//go:noescape
func anyTopBitAVX2(values *int32) bool

//go:noescape
func divideAVX2(out, values *int32, by *division)

//go:noescape
func locateIntegersAVX2(place, before, values *int32, along *StoredAxis)
