package spec

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func TestSchemaAgreesWithTheDecoder(t *testing.T) {
	text, err := registry(t).Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("pipeline.json", document) != nil {
		t.Fatal("the schema is not JSON:", err)
	}
	validator := compiler.MustCompile("pipeline.json")
	check := func(pipeline, stage string, want bool) {
		root, fields := map[string]any{}, map[string]any{"use": "demo"}
		if yaml.Unmarshal([]byte(pipeline), &root) != nil || yaml.Unmarshal([]byte(stage), &fields) != nil {
			t.Fatalf("not YAML: %q, %q", pipeline, stage)
		}
		root["stages"] = []any{fields}
		if err := validator.Validate(root); (err == nil) != want {
			t.Errorf("%q with %q: got %v", pipeline, stage, err)
		}
	}
	for stage := range valid {
		check("{version: 1, inputs: a.h5, output: out}", stage, true)
	}
	for stage := range invalid {
		check("{}", stage, false)
	}
	check("vars: {n: 1}", "{bins: '${n}', range: ['${n}', 5], id: a, from: [b]}", true)
	check("ouput: out", "bins: 1", false)
	check("{}", "use: dmeo", false)
}
