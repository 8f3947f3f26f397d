package parquetfile

import "testing"

func TestOnlyAHugeIndexIntoADictionaryIsUnsafe(t *testing.T) {
	eight := func(last byte) []byte { return append(append([]byte{32, 3}, make([]byte, 28)...), 5, 0, 0, last) }
	for name, c := range map[string]struct {
		data []byte
		safe bool
	}{
		"narrow":             {[]byte{8, 4, 200}, true},
		"wide and repeated":  {[]byte{32, 4, 5, 0, 0, 0, 6, 7, 0, 0, 0}, true},
		"wide and packed":    {eight(0), true},
		"huge in a next run": {[]byte{25, 4, 5, 0, 0, 0, 6, 7, 0, 0, 64}, false},
		"huge and packed":    {eight(64), false},
		"wider than a word":  {[]byte{33, 4, 0, 0, 0, 0, 0}, false},
	} {
		if indicesAreSafe(c.data, 10) != c.safe {
			t.Errorf("%s: safe is not %v", name, c.safe)
		}
	}
}
