package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device"
)

// The statuses that we tell apart. Where both libraries have one, its number is the same.
const (
	statusOutOfMemory        = 2
	statusStubLibrary        = 34
	statusInsufficientDriver = 35
	statusDeviceUnavailable  = 46
	statusNoDevice           = 100
	statusInvalidDevice      = 101
	statusNoBinary           = 209
	statusUncorrectableECC   = 214
	statusUncorrectableLink  = 220
	statusUnsupportedPTX     = 222
	statusNotReady           = 600
	statusIllegalAddress     = 700
	statusLaunchTimeout      = 702
	statusContextDestroyed   = 709
	statusAssert             = 710
	statusStackError         = 714
	statusIllegalInstruction = 715
	statusMisalignedAddress  = 716
	statusWrongAddressSpace  = 717
	statusInvalidPC          = 718
	statusLaunchFailed       = 719
	statusDriverMismatch     = 803
	statusUnknown            = 999
)

// After one of these, every later call on the device fails.
var fatalStatuses = []int32{
	statusUncorrectableECC, statusUncorrectableLink, statusIllegalAddress, statusLaunchTimeout, statusContextDestroyed,
	statusAssert, statusStackError, statusIllegalInstruction, statusMisalignedAddress, statusWrongAddressSpace,
	statusInvalidPC, statusLaunchFailed, statusUnknown,
}

// callError is a call that the library refused.
type callError struct {
	status  int32
	kind    error // device.ErrLost, device.ErrOutOfMemory or nil
	message string
}

func (e *callError) Error() string { return e.message }
func (e *callError) Unwrap() error { return e.kind }

func hasStatus(err error, statuses ...int32) bool {
	refusal, ok := errors.AsType[*callError](err)
	return ok && slices.Contains(statuses, refusal.status)
}

// errNotReady is an answer, and no failure.
var errNotReady = errors.New("the event has yet to happen")

func (d *Driver) failure(call Call, status int32) error {
	if call == EventQuery && status == statusNotReady {
		return errNotReady
	}
	name := cmp.Or(d.explain(ErrorName, status), fmt.Sprint("error ", status))
	message := strings.TrimSuffix(d.vendor.Symbols[call], "_v2") + ": " + name
	if text := d.explain(ErrorText, status); text != "" && text != name {
		message += " (" + text + ")"
	}
	if call != Init && slices.Contains(fatalStatuses, status) {
		return &callError{status, device.ErrLost, fmt.Sprintf(
			"%v: %s; run the same command again to finish the rest, and if this recurs try jobrunner devices --test",
			device.ErrLost, message)}
	}
	refusal := &callError{status: status, message: message + d.remedy(status)}
	if status == statusOutOfMemory {
		refusal.kind = device.ErrOutOfMemory
	}
	return refusal
}

func (d *Driver) remedy(status int32) string {
	switch status {
	case statusOutOfMemory:
		return "; lower --memory, or stop other programs that use the card"
	case statusInsufficientDriver, statusUnsupportedPTX:
		return "; update " + d.vendor.Software
	case statusStubLibrary:
		return "; take the toolkit's stubs folder off LD_LIBRARY_PATH"
	case statusDriverMismatch:
		return "; restart the machine to finish updating " + d.vendor.Software
	case statusDeviceUnavailable:
		return "; another program has the card to itself, so choose another or wait"
	case statusNoBinary:
		return "; the card is too old, so choose another or --device cpu"
	}
	return ""
}

func (d *Driver) explain(call Call, status int32) string {
	return unix.BytePtrToString(cPointer(d.vendor.Explain(d.functions[call], uintptr(status))))
}

// cPointer turns an address outside Go's heap into a pointer.
func cPointer(address uintptr) *byte { return *(**byte)(unsafe.Pointer(&address)) }

// Call calls a function that needs no current device. Pointers must be converted in the argument list itself.
//
//go:uintptrescapes
func (d *Driver) Call(call Call, arguments ...uintptr) error {
	runtime.LockOSThread() // a library may keep the text of a failure by thread
	defer runtime.UnlockOSThread()
	result, _, _ := purego.SyscallN(d.functions[call], arguments...)
	if status := int32(result); status != 0 {
		return d.failure(call, status)
	}
	return nil
}
