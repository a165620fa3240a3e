package graph

import (
	"fmt"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/ops"
)

// Draw returns g in Graphviz's DOT language, with data flowing down the page. Unlike
// Gorgonia's own drawings it holds no addresses, so equal graphs give equal text.
func Draw(g *gorgonia.ExprGraph) string {
	var dot strings.Builder
	dot.WriteString("digraph {\n\tnode [fontname=Helvetica, shape=box, style=\"rounded,filled\", fillcolor=white];\n")
	index := map[*gorgonia.Node]int{}
	for i, node := range g.AllNodes() {
		index[node] = i
		name, fill := node.Name(), "lightblue"
		if node.Op() != nil {
			name, fill = node.Op().String(), "white"
		}
		fmt.Fprintf(&dot, "\tn%d [label=\"%s\\n%v\", fillcolor=%s];\n", i, escapeLabel(name), node.Shape(), fill)
		for _, child := range ops.InputsOf(node) {
			fmt.Fprintf(&dot, "\tn%d -> n%d;\n", index[child], i)
		}
	}
	dot.WriteString("}\n")
	return dot.String()
}

func escapeLabel(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", " ", "\r", " ").Replace(text)
}

// Draw returns the drawing of the program's graph for inputs like these.
func (p *Program) Draw(inputs ...*tensor.Dense) (string, error) {
	c, err := p.compiledFor(inputs)
	if err != nil {
		return "", err
	}
	return Draw(c.builder.graph), nil
}
