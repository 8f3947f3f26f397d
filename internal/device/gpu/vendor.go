// Package gpu drives a card through its maker's library, with no cgo.
// The CUDA driver and the HIP runtime are near twins: a Vendor holds the little in which they differ.
package gpu

import "jobrunner/internal/device/module"

// Call is a function of a vendor's library.
type Call int

// The calls. Apart from the first seven, each takes the same arguments in both libraries.
const (
	ErrorName Call = iota
	ErrorText
	DeviceQuery
	ContextRetain
	ContextRelease
	ContextCreate
	ContextDestroy
	MakeCurrent
	Version
	Init
	DeviceCount
	DeviceGet
	DeviceName
	DeviceMemory
	MemoryInfo
	Alloc
	Free
	AllocPinned
	FreePinned
	Register
	Unregister
	Upload
	Download
	Copy
	Set
	StreamCreate
	StreamDestroy
	StreamWait
	StreamSync
	EventCreate
	EventDestroy
	EventRecord
	EventSync
	EventQuery
	EventElapsed
	ModuleLoad
	ModuleUnload
	ModuleKernel
	Launch
	callCount
)

// Flags, which have the same values in both libraries.
const (
	pinnedPortable    = 1
	streamNonBlocking = 1
	eventTimed        = 0
	eventBlocking     = 1
	eventUntimed      = 2
	launchBuffer      = 1
	launchBufferSize  = 2
)

// Symbols names each call in one library. A library without contexts leaves those four calls empty.
// Without Register and Unregister, all pinned memory is the library's own.
type Symbols [callCount]string

// Vendor describes one maker's library.
type Vendor struct {
	Name      string   // as --device spells it
	Software  string   // what a user installs to get the library
	Libraries []string // tried in order
	// Visibility is the environment variable that hides cards.
	Visibility string
	Symbols    Symbols
	// OldestVersion is the first that can load the compiled code.
	OldestVersion int
	// LaunchEnd closes the list of a launch's options.
	LaunchEnd uintptr
	// Unproven is true if a card must pass the self-test before it is used.
	Unproven bool

	FormatVersion func(version int) string
	// Explain returns the C string that ErrorName or ErrorText gives for a status.
	Explain      func(function, status uintptr) uintptr
	Architecture func(d *Driver, handle uintptr) (string, error)
	// Image returns a module's code in a form that ModuleLoad takes on that architecture.
	Image func(d *Driver, code module.Set, name, architecture string) ([]byte, error)
}
