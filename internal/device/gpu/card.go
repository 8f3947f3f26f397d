package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/dustin/go-humanize"

	"jobrunner/internal/device"
	"jobrunner/internal/device/module"
)

// A card with less free than this cannot hold two slots of any use.
const leastMemory = 64 << 20

// card is an open GPU.
type card struct {
	driver       *Driver
	info         device.Info
	architecture string
	handle       uintptr
	context      uintptr // what MakeCurrent takes
	kernels      map[string]uintptr
	clock        clock
	owned        []func() error // what Close undoes, last first

	storing sync.Mutex
	store   *queue
}

// Open prepares a card to run the given code.
func (d *Driver) Open(index int, code module.Set) (device.Device, error) {
	return d.card(index).open(index, code, ContextRetain)
}

// OpenAgain opens a card as one more device, in a context of its own if the library has contexts.
// The number tells its name from the others'.
func (d *Driver) OpenAgain(index, number int, code module.Set) (device.Device, error) {
	c := d.card(index)
	c.info.Name += fmt.Sprint("#", number)
	return c.open(index, code, ContextCreate)
}

func (c *card) open(index int, code module.Set, context Call) (device.Device, error) {
	if err := c.identify(index); err != nil {
		return nil, c.named(err)
	}
	if err := c.attach(context); err != nil {
		return nil, c.named(err)
	}
	if err := c.prepare(code); err != nil {
		_ = c.Close() // the first failure is the one to report
		return nil, err
	}
	return c, nil
}

func (c *card) attach(context Call) error {
	switch {
	case c.driver.functions[context] == 0:
		c.context = c.handle
		return nil
	case context == ContextCreate:
		c.owned = append(c.owned, func() error { return c.release(ContextDestroy, c.context) })
		return c.driver.Call(ContextCreate, uintptr(unsafe.Pointer(&c.context)), 0, c.handle)
	}
	c.owned = append(c.owned, func() error { return c.release(ContextRelease, c.handle) })
	return c.driver.Call(ContextRetain, uintptr(unsafe.Pointer(&c.context)), c.handle)
}

func (c *card) prepare(code module.Set) (err error) {
	c.kernels = map[string]uintptr{}
	for _, name := range code.Names() {
		if err := c.load(code, name); err != nil {
			return err
		}
	}
	if c.store, err = c.newQueue(); err != nil {
		return err
	}
	c.owned = append(c.owned, c.store.Close)
	if err := c.clock.open(c); err != nil {
		return err
	}
	var total int64
	if err := c.call(MemoryInfo, uintptr(unsafe.Pointer(&c.info.Memory)), uintptr(unsafe.Pointer(&total))); err != nil {
		return err
	}
	if c.info.Memory < leastMemory {
		return c.named(fmt.Errorf("%w: only %s is free; stop other programs that use the card, or choose another",
			device.ErrOutOfMemory, humanize.IBytes(uint64(c.info.Memory))))
	}
	return nil
}

func (c *card) load(code module.Set, name string) error {
	manifest, err := code.Manifest(name)
	if err != nil {
		return c.named(err)
	}
	image, err := c.driver.vendor.Image(c.driver, code, name, c.architecture)
	if err != nil {
		return c.named(err)
	}
	var loaded uintptr
	if err := c.call(ModuleLoad, uintptr(unsafe.Pointer(&loaded)), uintptr(unsafe.Pointer(&image[0]))); err != nil {
		return err
	}
	c.owned = append(c.owned, func() error {
		defer runtime.KeepAlive(image) // HIP reads it in place for as long as it is loaded
		return c.release(ModuleUnload, loaded)
	})
	for _, kernel := range manifest.Kernels {
		if c.kernels[kernel] != 0 {
			return c.named(fmt.Errorf("%s.cu defines kernel %s, and so does another file", name, kernel))
		}
		var function uintptr
		cName := []byte(kernel + "\x00")
		if err := c.call(ModuleKernel, uintptr(unsafe.Pointer(&function)), loaded, uintptr(unsafe.Pointer(&cName[0]))); err != nil {
			return err
		}
		c.kernels[kernel] = function
	}
	return nil
}

func (c *card) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", c.info.Name, err)
}

// call makes the card current first, since that is a property of the thread and goroutines move between threads.
//
//go:uintptrescapes
func (c *card) call(call Call, arguments ...uintptr) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.driver.Call(MakeCurrent, c.context); err != nil {
		return c.named(err)
	}
	return c.named(c.driver.Call(call, arguments...))
}

// create makes a stream, an event or an allocation.
func (c *card) create(call Call, argument uintptr) (handle uintptr, err error) {
	if err := c.call(call, uintptr(unsafe.Pointer(&handle)), argument); err != nil {
		return 0, err
	}
	return handle, nil
}

// release gives back a handle, if there is one. What a lost device held is gone already, and Sync reports the loss.
func (c *card) release(call Call, handle uintptr) error {
	if handle == 0 && call != ContextRelease {
		return nil
	}
	if err := c.call(call, handle); !errors.Is(err, device.ErrLost) {
		return err
	}
	return nil
}

func (c *card) Info() device.Info { return c.info }

func (c *card) Alloc(bytes int64) (device.Buffer, error) {
	if bytes == 0 {
		return device.Buffer{}, nil
	}
	address, err := c.create(Alloc, uintptr(bytes))
	if err != nil {
		return device.Buffer{}, fmt.Errorf("allocating %s on %w", humanize.IBytes(uint64(bytes)), err)
	}
	return device.Buffer{Addr: uint64(address), Size: bytes}, nil
}

func (c *card) Free(b device.Buffer) error { return c.release(Free, uintptr(b.Addr)) }

// Store goes through a queue, because the libraries' plain copy may return while the last bytes are on their way.
func (c *card) Store(dst device.Buffer, src []byte) error {
	c.storing.Lock()
	defer c.storing.Unlock()
	defer runtime.KeepAlive(src)
	c.store.Upload(dst, src)
	_, err := c.store.Sync()
	return err
}

func (c *card) NewQueue() (device.Queue, error) {
	q, err := c.newQueue()
	if err != nil {
		return nil, err
	}
	return q, nil
}

func (c *card) Close() (err error) {
	for _, undo := range slices.Backward(c.owned) {
		err = cmp.Or(err, undo())
	}
	c.owned = nil
	return err
}
