package stages

import (
	"jobrunner/internal/spec"
)

func choiceOf[T ~string](values []T) spec.Type {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return spec.Choice(names...)
}

func ifGiven[T any](v spec.Values, name string, get func(string) T) *T {
	if !v.Has(name) {
		return nil
	}
	return new(get(name))
}

func textsOf(list []spec.Value) (texts []string) {
	for _, item := range list {
		texts = append(texts, item.Text())
	}
	return texts
}
