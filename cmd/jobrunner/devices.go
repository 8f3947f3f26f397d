package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"jobrunner/internal/device"
	"jobrunner/internal/device/backend"
	"jobrunner/kernels"
)

// deviceReport is a device with the outcome of its test, if it was tested.
type deviceReport struct {
	backend.Entry
	Test    string `json:"test,omitempty"` // passed or failed
	Failure string `json:"failure,omitempty"`
}

func (a *app) devicesCommand() *cobra.Command {
	var test bool
	cmd := a.withJSON(&cobra.Command{
		Use:   "devices",
		Short: "List the CPU and the GPUs, and why any cannot be used",
		Long: `Devices lists what --device can name. With --test it runs every kernel on each of them,
and exits with status 1 unless all give the bytes of the plain Go code that defines them.`,
		Example:           "  jobrunner devices\n  jobrunner devices --test",
		Args:              takes(cobra.NoArgs),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			var reports []deviceReport
			for _, entry := range backend.List() {
				report := deviceReport{Entry: entry}
				if test && entry.Absent == "" {
					report.Test = "passed"
					if err := testDevice(entry.Name); err != nil {
						report.Test, report.Failure = "failed", err.Error()
					}
				}
				reports = append(reports, report)
			}
			failed := slices.ContainsFunc(reports, func(r deviceReport) bool { return r.Failure != "" })
			return a.answer(reports, failedIf(failed), func(p *page) { p.deviceList(reports, test) })
		},
	})
	cmd.Flags().BoolVar(&test, "test", false, "run every kernel on each device")
	return cmd
}

func testDevice(name string) error {
	choice, err := backend.Parse(name)
	if err != nil {
		return err
	}
	opened, err := backend.Open(choice, kernels.Code(), func(device.Device) error { return nil }) // the test follows
	if err != nil {
		return err
	}
	return cmp.Or(kernels.SelfTest(opened.Devices[0]), opened.Devices[0].Close())
}

func (p *page) deviceList(reports []deviceReport, tested bool) {
	rows := []row{cells("DEVICE", "MODEL", "MEMORY", "DRIVER")}
	if tested {
		rows[0].cells = append(rows[0].cells, "TEST")
	}
	for _, r := range reports {
		if r.Absent == "" {
			rows = append(rows, cells(r.Name, r.Model, size(r.Memory), r.Driver, r.Test))
		}
	}
	p.table(rows, 2)
	for _, r := range reports {
		if r.Absent != "" {
			p.line("%s is not available: %s", r.Name, r.Absent)
		}
		for line := range strings.Lines(r.Failure) {
			p.styled(red, "%s failed: %s", r.Name, strings.TrimSpace(line))
		}
	}
}
