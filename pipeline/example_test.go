package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/pipeline"
	"jobrunner/stages"
)

// brightFrames gives one row for each job: how many of its frames have a mean above a level.
var brightFrames = pipeline.HostStage{
	Name: "bright_frames", Version: 1, Summary: "Counts the frames whose mean is above a level.",
	Fields: map[string]pipeline.Field{"level": {Default: 1.0, Help: "The mean that a frame must exceed."}},
	Start: func(settings map[string]any, in *arrow.Schema) (pipeline.Transform, error) {
		mean := in.FieldIndices("mean")
		if mean == nil {
			return pipeline.Transform{}, fmt.Errorf("it needs the column mean; put frame_stats above it")
		}
		out := arrow.NewSchema([]arrow.Field{{Name: "bright", Type: arrow.PrimitiveTypes.Int64}}, nil)
		var bright int64
		return pipeline.Transform{
			Schema: out,
			Write: func(record arrow.Record, _ func(arrow.Record) error) error {
				means := record.Column(mean[0]).(*array.Float64)
				for i := range means.Len() {
					if means.IsValid(i) && means.Value(i) > settings["level"].(float64) {
						bright++
					}
				}
				return nil
			},
			Flush: func(emit func(arrow.Record) error) error {
				row := array.NewRecordBuilder(memory.DefaultAllocator, out)
				row.Field(0).(*array.Int64Builder).Append(bright)
				return emit(row.NewRecord())
			},
		}, nil
	},
}

func ExampleRegister() {
	dir := folderWithScan() // ramp_master.h5, whose five frames have the means 0 to 4
	defer func() { must(os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "pipeline.yaml")
	must(os.WriteFile(path, []byte(`
inputs: ["*_master.h5"]
output: out
stages:
  - use: load_frames
  - use: frame_stats
  - use: bright_frames
    level: 2.5
  - {use: write, table: bright, format: csv}
`), 0o666))

	registry := stages.Registry()
	must(pipeline.Register(&registry, brightFrames))
	p, err := pipeline.Load(path, registry, pipeline.Overrides{})
	must(err)
	runner, err := pipeline.NewRunner(pipeline.Machine{Device: "cpu"})
	must(err)
	for range 2 {
		result, err := runner.Run(context.Background(), p, pipeline.Options{})
		must(err)
		fmt.Println(result.Jobs[0].Status, result.Jobs[0].Used)
	}
	must(runner.Close())

	table, err := os.ReadFile(filepath.Join(p.Output(), "bright", "ramp.csv"))
	must(err)
	fmt.Print(string(table))
	// Output:
	// done 5
	// up_to_date 5
	// job,source,bright
	// ramp,ramp_master.h5,2
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
