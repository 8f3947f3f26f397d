package gpu

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"jobrunner/internal/device"
)

// Driver is a vendor's library, loaded and started. It stays loaded, since neither library is safe to unload.
type Driver struct {
	// Library is the name under which it was found.
	Library string
	// Cards is how many it sees: at least one.
	Cards int

	vendor    Vendor
	version   string
	functions [callCount]uintptr
}

// Load starts a vendor's library. An error says in one line why there is no card to use, and what to do.
func Load(vendor Vendor) (*Driver, error) {
	handle, name, err := OpenLibrary(vendor.Libraries)
	if err != nil {
		return nil, fmt.Errorf("%s is not installed (%w); install it, or add its folder to LD_LIBRARY_PATH", vendor.Software, err)
	}
	d := &Driver{Library: name, vendor: vendor}
	if err := d.resolve(handle); err != nil {
		return nil, err
	}
	err = d.start()
	if hasStatus(err, statusNoDevice, statusInvalidDevice) || err == nil && d.Cards == 0 {
		return nil, fmt.Errorf("no device: %s finds no card; check that this job or container was given one, and that %s allows it",
			vendor.Software, vendor.Visibility)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// OpenLibrary loads the first of the named libraries that it can. Its error is that of the first name.
func OpenLibrary(names []string) (handle uintptr, name string, err error) {
	runtime.LockOSThread() // the cause of a failure is kept by thread
	defer runtime.UnlockOSThread()
	for _, name := range names {
		handle, failure := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
		if failure == nil {
			return handle, name, nil
		}
		err = cmp.Or(err, failure)
	}
	return 0, "", err
}

func (d *Driver) resolve(handle uintptr) (err error) {
	for call, symbol := range d.vendor.Symbols {
		if symbol == "" {
			continue
		}
		if d.functions[call], err = purego.Dlsym(handle, symbol); err != nil {
			return d.tooOld("it lacks " + symbol)
		}
	}
	return nil
}

func (d *Driver) tooOld(evidence string) error {
	return fmt.Errorf("%s is too old (%s); update it to one with %s or later",
		d.vendor.Software, evidence, d.vendor.FormatVersion(d.vendor.OldestVersion))
}

func (d *Driver) start() error {
	var version, cards int32
	if err := d.Call(Version, uintptr(unsafe.Pointer(&version))); err != nil {
		return err
	}
	d.version = d.vendor.FormatVersion(int(version))
	if int(version) < d.vendor.OldestVersion {
		return d.tooOld("it has " + d.version)
	}
	if err := d.Call(Init, 0); err != nil {
		return err
	}
	err := d.Call(DeviceCount, uintptr(unsafe.Pointer(&cards)))
	d.Cards = int(cards)
	return err
}

// Describe tells of a card without opening it, so Memory is all that it has, free or not.
func (d *Driver) Describe(index int) (device.Info, error) {
	c := d.card(index)
	err := c.identify(index)
	return c.info, err
}

func (d *Driver) card(index int) *card {
	return &card{driver: d, info: device.Info{Name: fmt.Sprintf("%s:%d", d.vendor.Name, index)}}
}

func (c *card) identify(index int) (err error) {
	d := c.driver
	if index >= d.Cards {
		return fmt.Errorf("no such device: the last is %s:%d; jobrunner devices lists them", d.vendor.Name, d.Cards-1)
	}
	var handle int32
	if err := d.Call(DeviceGet, uintptr(unsafe.Pointer(&handle)), uintptr(index)); err != nil {
		return err
	}
	c.handle = uintptr(handle)
	var model [256]byte
	if err := d.Call(DeviceName, uintptr(unsafe.Pointer(&model)), uintptr(len(model)), c.handle); err != nil {
		return err
	}
	if c.architecture, err = d.vendor.Architecture(d, c.handle); err != nil {
		return err
	}
	c.info.Model = unix.ByteSliceToString(model[:])
	c.info.Driver = d.version + ", " + c.architecture
	return d.Call(DeviceMemory, uintptr(unsafe.Pointer(&c.info.Memory)), c.handle)
}
