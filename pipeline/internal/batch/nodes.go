package batch

import (
	"slices"

	"jobrunner/internal/pipefile"
	"jobrunner/internal/provenance"
	"jobrunner/internal/spec"
	"jobrunner/pipeline/internal/plan"
)

// link makes nodes of stages. Two nodes with one recipe give the same data, so tables can share them.
func link(stages []pipefile.Stage, root string, nameFile pipefile.FileNamer) ([]plan.Node, error) {
	nodes := make([]plan.Node, len(stages))
	for i, stage := range stages {
		settings, err := pipefile.Settings(stages[i:i+1], root, nameFile)
		if err != nil {
			return nil, err
		}
		settings = append(settings, spec.Setting{Key: "root", Value: root})
		nodes[i] = plan.Node{ID: stage.ID, Stage: stage.Stage}
		for _, id := range stage.Inputs() {
			from := slices.IndexFunc(nodes, func(n plan.Node) bool { return n.ID == id })
			nodes[i].From = append(nodes[i].From, from)
			settings = append(settings, spec.Setting{Key: id, Value: nodes[from].Recipe})
		}
		nodes[i].Recipe = provenance.Settings(settings).Digest()
	}
	return nodes, nil
}

// merge joins lists of nodes, taking each recipe once.
func merge(lists ...[]plan.Node) (merged []plan.Node) {
	for _, nodes := range lists {
		for i := range nodes {
			merged = include(merged, nodes, i)
		}
	}
	return merged
}

func find(nodes []plan.Node, recipe string) int {
	return slices.IndexFunc(nodes, func(n plan.Node) bool { return n.Recipe == recipe })
}

// above is the node at index last, after those that it depends on.
func above(nodes []plan.Node, last int) []plan.Node { return include(nil, nodes, last) }

// include adds one of the nodes to a list, after those that it depends on, unless its recipe is there.
func include(list, nodes []plan.Node, index int) []plan.Node {
	node := nodes[index]
	if find(list, node.Recipe) >= 0 {
		return list
	}
	node.From = nil
	for _, i := range nodes[index].From {
		list = include(list, nodes, i)
		node.From = append(node.From, find(list, nodes[i].Recipe))
	}
	return append(list, node)
}
