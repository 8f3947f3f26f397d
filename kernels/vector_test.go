package kernels

import (
	"reflect"
	"testing"

	"golang.org/x/sys/cpu"

	hostcpu "jobrunner/internal/device/cpu"
	"jobrunner/internal/testenv"
)

// The twins themselves use some vector code, and other tests run only the widest that the processor has.
func TestEveryInstructionSetEqualsPlainGo(t *testing.T) {
	actual := cpu.X86
	if !actual.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	defer func() { cpu.X86 = actual }()
	for name, run := range cases {
		cpu.X86.HasAVX2, cpu.X86.HasAVX512F = false, false
		want := testenv.Must(attempt(hostcpu.Open(), run, true))(t)
		for wide := range map[bool]bool{false: true, actual.HasAVX512F: true} {
			cpu.X86.HasAVX2, cpu.X86.HasAVX512F = true, wide
			if got := testenv.Must(attempt(hostcpu.Open(), run, false))(t); !reflect.DeepEqual(got, want) {
				t.Errorf("%s differs (with AVX-512: %v)", name, wide)
			}
		}
	}
}
