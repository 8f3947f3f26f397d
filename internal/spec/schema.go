package spec

import (
	"encoding/json"
	"slices"
)

type schema = map[string]any

// Schema is the JSON Schema of pipeline files, in draft 7, which editors support best.
func (r Registry) Schema() ([]byte, error) {
	var cases []schema
	for _, name := range r.Names() {
		s := r.Lookup(name)
		fields := Object(slices.Concat(Links, s.Fields)...).schema()
		fields["description"] = s.Summary
		cases = append(cases, schema{
			"if":   schema{"properties": schema{"use": schema{"const": name}}, "required": []string{"use"}},
			"then": fields,
		})
	}
	stage := Object(Required("use", Choice(r.Names()...), Links[0].help)).schema()
	delete(stage, "additionalProperties")
	stage["allOf"] = cases

	root := Object(Header...).schema()
	properties := root["properties"].(schema)
	properties["vars"] = schema{"type": []string{"object", "null"}, "description": "Values that ${name} stands for, and that --var replaces."}
	properties["stages"] = schema{"type": "array", "minItems": 1, "items": stage, "description": "The steps, from a load stage to one write or more."}
	root["required"] = []string{"stages"}
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "jobrunner pipeline"
	root["definitions"] = schema{"variable": schema{"type": "string", "pattern": `\$\{[^}]+\}`}}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// schemaOr also allows a variable, which may stand for any value.
func (t Type) schemaOr(others ...schema) schema {
	return schema{"anyOf": append([]schema{t.schema(), {"$ref": "#/definitions/variable"}}, others...)}
}

func (t Type) schema() schema {
	switch t.kind {
	case KindBool:
		return schema{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case KindInt:
		return t.bounded(schema{"type": "integer"}, "minimum", "maximum")
	case KindFloat:
		return t.bounded(schema{"type": "number"}, "minimum", "maximum")
	case KindChoice:
		return schema{"enum": t.choices}
	case KindInputs:
		return List(Text()).Min(1).schema()
	case KindPair:
		t.kind = KindFloat
		return schema{"type": "array", "minItems": 2, "maxItems": 2, "items": t.schemaOr()}
	case KindList:
		return schema{"anyOf": []schema{t.bounded(schema{"type": "array", "items": t.elem.schemaOr()}, "minItems", "maxItems"), t.elem.schema()}}
	case KindMap:
		return t.bounded(schema{"type": "object", "additionalProperties": t.elem.schemaOr()}, "minProperties", "maxProperties")
	case KindObject:
		return objectSchema(t.fields)
	case kindEither:
		var alternatives []schema
		for _, alternative := range t.alternatives {
			alternatives = append(alternatives, alternative.schema())
		}
		return schema{"anyOf": alternatives}
	default:
		text := schema{"type": []string{"string", "number", "boolean"}, "minLength": 1}
		if t.pattern != nil {
			text["pattern"] = t.pattern.String()
		}
		return text
	}
}

func (t Type) bounded(s schema, least, greatest string) schema {
	for keyword, bound := range map[string]*float64{least: t.min, greatest: t.max, "exclusiveMinimum": t.above} {
		if bound != nil {
			s[keyword] = *bound
		}
	}
	return s
}

func objectSchema(fields []Field) schema {
	properties, required := schema{}, []string{}
	for _, f := range fields {
		property := f.typ.schemaOr(schema{"type": "null"})
		if f.required {
			property, required = f.typ.schemaOr(), append(required, f.name)
		}
		property["description"] = f.help
		if f.fallback != nil {
			property["default"] = f.fallback
		}
		properties[f.name] = property
	}
	return schema{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}
