package pipefile

import "path/filepath"

// Family gives the load stage's spec.Spec.Family.
func (p *Pipeline) Family() func(path string) string {
	source := p.graph.source
	return func(path string) string {
		if source == nil || source.Spec.Family == nil {
			dir, _ := filepath.Split(path)
			return dir
		}
		return source.Spec.Family(source.Values, path)
	}
}
