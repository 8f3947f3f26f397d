// Package backend finds and opens the devices that a user asks for.
package backend

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"jobrunner/internal/device"
	"jobrunner/internal/device/cpu"
	"jobrunner/internal/device/cuda"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/hip"
	"jobrunner/internal/device/module"
)

// vendors are in the order in which auto tries them.
func vendors() []gpu.Vendor { return []gpu.Vendor{cuda.Vendor(), hip.Vendor()} }

// Entry is a device, or a back end or card that cannot be used.
type Entry struct {
	device.Info
	Absent string `json:"absent,omitempty"` // why it cannot be used, and what to do
}

// List describes the CPU and every card. It opens no card, so a card's Memory is its total.
func List() []Entry { return list(vendors()) }

func list(vendors []gpu.Vendor) []Entry {
	entries := []Entry{{Info: cpu.Open().Info()}}
	for _, vendor := range vendors {
		driver, err := gpu.Load(vendor)
		if err != nil {
			entries = append(entries, Entry{device.Info{Name: vendor.Name}, err.Error()})
			continue
		}
		for index := range driver.Cards {
			var entry Entry
			if entry.Info, err = driver.Describe(index); err != nil {
				entry.Absent = err.Error()
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// Opened is what a choice came to.
type Opened struct {
	Devices []device.Device // one, unless several were asked for; the caller closes them
	WhyCPU  string          // set if auto found no GPU that works
}

// Open opens the chosen devices with the given code loaded. A card whose back end is unproven must pass selfTest,
// which may run on several cards at once.
func Open(choice Choice, code module.Set, selfTest func(device.Device) error) (Opened, error) {
	return opener{vendors(), code, selfTest}.open(choice)
}

type opener struct {
	vendors  []gpu.Vendor
	code     module.Set
	selfTest func(device.Device) error
}

func (o opener) open(choice Choice) (Opened, error) {
	if choice.Kind == "cpu" {
		return Opened{Devices: []device.Device{cpu.Open()}}, nil
	}
	named := slices.IndexFunc(o.vendors, func(v gpu.Vendor) bool { return v.Name == choice.Kind })
	if named < 0 {
		return o.firstThatWorks(), nil
	}
	devices, err := o.cards(o.vendors[named], choice)
	return Opened{Devices: devices}, err
}

func (o opener) firstThatWorks() Opened {
	var reasons []string
	for _, vendor := range o.vendors {
		driver, err := gpu.Load(vendor)
		if err != nil {
			reasons = append(reasons, vendor.Name+": "+err.Error())
			continue
		}
		for index := range driver.Cards {
			card, err := o.card(vendor, driver.Open, index)
			if err == nil {
				return Opened{Devices: []device.Device{card}}
			}
			reasons = append(reasons, err.Error())
		}
	}
	return Opened{Devices: []device.Device{cpu.Open()}, WhyCPU: strings.Join(reasons, ". ")}
}

// cards opens all the chosen cards or none, side by side since each takes a quarter of a second.
func (o opener) cards(vendor gpu.Vendor, choice Choice) ([]device.Device, error) {
	driver, err := gpu.Load(vendor)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vendor.Name, err)
	}
	indices := choice.indices(driver.Cards)
	cards := make([]device.Device, len(indices))
	var group errgroup.Group
	for i, index := range indices {
		open := driver.Open
		if slices.Contains(indices[:i], index) {
			open = func(index int, code module.Set) (device.Device, error) { return driver.OpenAgain(index, i+1, code) }
		}
		group.Go(func() (err error) {
			cards[i], err = o.card(vendor, open, index)
			return err
		})
	}
	if err = group.Wait(); err == nil {
		return cards, nil
	}
	for _, card := range cards {
		if card != nil {
			_ = card.Close() // the failure to open is the one to report
		}
	}
	return nil, err
}

func (o opener) card(vendor gpu.Vendor, open func(int, module.Set) (device.Device, error), index int) (device.Device, error) {
	card, err := open(index, o.code)
	if err != nil || !vendor.Unproven {
		return card, err
	}
	if err := o.selfTest(card); err != nil {
		_ = card.Close() // the failed test is the one to report
		return nil, fmt.Errorf("%s is refused, because it failed the self-test (%w); use --device cpu, and please report this",
			card.Info().Name, err)
	}
	return card, nil
}
