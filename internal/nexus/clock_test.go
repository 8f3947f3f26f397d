package nexus

import (
	"testing"
	"time"
)

func TestSpellingsOfADate(t *testing.T) {
	grenoble := time.FixedZone("", 3600)
	want := time.Date(2026, 12, 23, 23, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-12-23T23:00:00Z", "2026-12-23t23:00:00z", "2026-12-23 23:00:00 UTC", " 2026-12-23T23:00:00.000000000+00:00 ",
		"2026-12-24T00:00:00+01:00", "2026-12-24T00:00:00+0100", "2026-12-24T00:00:00+01", "2026-12-23 18:00:00,0 -0500",
		"2026-12-24T00:00:00", "2026-12-24 00:00:00", "2026-12-24T00:00", "2026-12-24", "20261223T230000Z",
	} {
		if got, ok := ParseDate(text, grenoble); !ok || !got.Equal(want) {
			t.Errorf("%q gives %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "0", "01/02/2026", "2026-13-01T00:00:00", "2026-12-24 00:00:00 CET"} {
		if got, ok := ParseDate(text, grenoble); ok {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
