package backend

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"jobrunner/internal/device"
	"jobrunner/internal/device/gpu"
	"jobrunner/internal/device/standin"
	"jobrunner/kernels"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Choice{
		"auto": {Kind: "auto"}, "cpu": {Kind: "cpu"}, "cuda": {Kind: "cuda"}, "CUDA:12": {Kind: "cuda", Cards: []int{12}},
		"hip:0": {Kind: "hip", Cards: []int{0}}, "hip:all": {Kind: "hip", All: true},
		"cuda:2,0": {Kind: "cuda", Cards: []int{2, 0}}, "hip:1, HIP:3": {Kind: "hip", Cards: []int{1, 3}},
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "gpu", "cpu:0", "auto:all", "cuda:", "cuda:-1", "cuda:1,hip:2", "cuda:1,all", "cpu,cuda", "hip:99999999999999999999"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "cuda:all") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("cuda:3")
	f.Add("hip:all")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse(text); err == nil && (c.All && c.Cards != nil || !slices.Contains([]string{"auto", "cpu", "cuda", "hip"}, c.Kind)) {
			t.Errorf("%q: got %+v", text, c)
		}
	})
}

// machine has a stand-in for each library that has options, and lacks the other.
func machine(t *testing.T, cuda, hip *standin.Options) []gpu.Vendor {
	found := vendors()
	for i, options := range []*standin.Options{cuda, hip} {
		found[i].Libraries = []string{filepath.Join(t.TempDir(), "absent.so")}
		if options != nil {
			found[i] = standin.New(t, standin.Kinds[i], kernels.Code(), *options).Vendor()
		}
	}
	return found
}

// outcome opens a choice and puts what came of it in one line.
func outcome(t *testing.T, o opener, text string) string {
	choice, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := o.open(choice)
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, d := range opened.Devices {
		words = append(words, d.Info().Name)
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	}
	return strings.TrimSpace(strings.Join(append(words, opened.WhyCPU), " "))
}

func TestOpen(t *testing.T) {
	type options = standin.Options
	one, three := &options{}, &options{Cards: 3}
	for name, c := range map[string]struct {
		cuda, hip    *options
		choice, want string
	}{
		"cpu":                   {one, one, "cpu", `cpu`},
		"auto prefers CUDA":     {three, one, "auto", `cuda:0`},
		"auto takes HIP":        {&options{NoCard: true}, one, "auto", `hip:0`},
		"auto skips a bad card": {&options{Cards: 2, FailCall: 1, FailOnly: "moduleLoad"}, nil, "auto", `cuda:1`},
		"auto says why":         {nil, nil, "auto", `cpu cuda: the NVIDIA driver is not installed .*\. hip: AMD's ROCm is not installed .*`},
		"by number":             {three, nil, "cuda:2", `cuda:2`},
		"all":                   {nil, three, "hip:all", `hip:0 hip:1 hip:2`},
		"a list":                {three, nil, "cuda:2,0", `cuda:2 cuda:0`},
		"one card twice":        {one, nil, "cuda:0,0", `cuda:0 cuda:0#2`},
		"a list or none":        {three, nil, "cuda:0,3", `error: cuda:3: no such device: .*`},
		"all or none":           {&options{Cards: 3, FailCall: 2, FailOnly: "memoryInfo"}, nil, "cuda:all", `error: cuda:\d: cuMemGetInfo: .*`},
		"number too high":       {three, nil, "cuda:3", `error: cuda:3: no such device: the last is cuda:2; jobrunner devices lists them`},
		"no library":            {nil, one, "cuda", `error: cuda: the NVIDIA driver is not installed \(.*absent.so.*\); install it, .*`},
		"no card":               {nil, &options{NoCard: true}, "hip", `error: hip: no device: .*ROCR_VISIBLE_DEVICES.*`},
		"old CUDA":              {&options{Version: 11080}, nil, "cuda", `error: cuda: .* too old \(it has CUDA 11.8\); update it to one with CUDA 12.0 or later`},
		"old HIP":               {nil, &options{Version: 50731921}, "hip", `error: hip: .* too old \(it has HIP 5.7\); update .* HIP 6.0 or later`},
		"full card":             {&options{Memory: 1 << 20}, nil, "cuda", `error: cuda:0: out of device memory: only 1.0 MiB is free; stop other .*`},
	} {
		t.Run(name, func(t *testing.T) {
			got := outcome(t, opener{machine(t, c.cuda, c.hip), kernels.Code(), func(device.Device) error { return nil }}, c.choice)
			if !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestOnlyHIPMustPassTheSelfTest(t *testing.T) {
	var runs atomic.Int32
	o := opener{machine(t, &standin.Options{}, &standin.Options{}), kernels.Code(), func(device.Device) error {
		runs.Add(1)
		return errors.New("fill differs")
	}}
	if got := outcome(t, o, "cuda"); got != "cuda:0" || runs.Load() != 0 {
		t.Errorf("got %s after %d self-tests", got, runs.Load())
	}
	const refusal = "hip:0 is refused, because it failed the self-test (fill differs)"
	if got := outcome(t, o, "hip"); !strings.HasPrefix(got, "error: "+refusal) {
		t.Error(got)
	}
	o.vendors = o.vendors[1:]
	if got := outcome(t, o, "auto"); !strings.HasPrefix(got, "cpu "+refusal) {
		t.Error(got)
	}
}

func TestList(t *testing.T) {
	entries := list(machine(t, &standin.Options{Cards: 2, Memory: 1 << 30, Version: 12040, Architecture: "sm_86"}, nil))
	card := device.Info{Name: "cuda:1", Model: "Emulated card with waves of 32", Driver: "CUDA 12.4, sm_86", Memory: 1 << 30}
	if len(entries) != 4 || entries[0].Name != "cpu" || entries[2] != (Entry{Info: card}) ||
		entries[3].Name != "hip" || !strings.Contains(entries[3].Absent, "not installed") {
		t.Errorf("%+v", entries)
	}
}

func TestChildProcessFindsAStandIn(t *testing.T) {
	const variable = "JOBRUNNER_TEST_CHILD_DEVICE"
	if kind := os.Getenv(variable); kind != "" {
		opened, err := Open(Choice{Kind: kind}, kernels.Code(), func(device.Device) error { return nil })
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println("opened", opened.Devices[0].Info().Model, "among", List())
		return
	}
	for _, kind := range standin.Kinds {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+kind.Name, standin.New(t, kind, kernels.Code(), standin.Options{}).Env())
		if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "opened Emulated card") {
			t.Errorf("%s: %v\n%s", kind.Name, err, output)
		}
	}
}
