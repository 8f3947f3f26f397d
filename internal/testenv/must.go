package testenv

import (
	"encoding/json"
	"os"
	"testing"
)

// Must wraps a call that a test needs to succeed: Must(os.ReadFile(path))(t) gives the value or ends the test.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// ReadJSON decodes a file of expected results, from the corpus or a peer, into target.
func ReadJSON(tb testing.TB, path string, target any) {
	tb.Helper()
	if err := json.Unmarshal(Must(os.ReadFile(path))(tb), target); err != nil {
		tb.Fatal(err)
	}
}
