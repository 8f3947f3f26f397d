package kernels

import "testing"

func TestCompiledCodeIsCurrent(t *testing.T) {
	if err := Code().CheckCurrent(); err != nil {
		t.Fatal(err)
	}
}
