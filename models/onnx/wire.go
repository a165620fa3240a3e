package onnx

import (
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protocol buffer. The field numbers below are those of onnx.proto.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) text(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }

// Element types.
const (
	float32Type = 1
	int64Type   = 7
)

// builder writes a GraphProto. Values are known by name.
type builder struct {
	graph  message
	values int
}

func (b *builder) fresh() string {
	b.values++
	return fmt.Sprint("v", b.values)
}

func (b *builder) constant(kind int, data any, shape ...int) string {
	name, t := b.fresh(), message{}
	for _, size := range shape {
		t = t.number(1, size)
	}
	raw, _ := binary.Append(nil, binary.LittleEndian, data) // slices of numbers always encode
	b.graph = b.graph.bytes(5, t.number(2, kind).text(8, name).bytes(9, raw))
	return name
}

func (b *builder) floats(data ...float32) string { return b.constant(float32Type, data, len(data)) }
func (b *builder) ints(data ...int64) string     { return b.constant(int64Type, data, len(data)) }

// node adds an operator under the given output name, with an integer attribute if that has a name.
func (b *builder) node(output, op, attribute string, value int, inputs ...string) string {
	const integer = 2
	n := operator(output, op, inputs)
	if attribute != "" {
		n = n.bytes(5, message{}.text(1, attribute).number(3, value).number(20, integer))
	}
	b.graph = b.graph.bytes(1, n)
	return output
}

// listed adds an operator with an attribute that is a list of integers.
func (b *builder) listed(op, attribute string, values []int, inputs ...string) string {
	const integers = 7
	output, list := b.fresh(), message{}.text(1, attribute)
	for _, value := range values {
		list = list.number(8, value)
	}
	b.graph = b.graph.bytes(1, operator(output, op, inputs).bytes(5, list.number(20, integers)))
	return output
}

func operator(output, op string, inputs []string) (n message) {
	for _, input := range inputs {
		n = n.text(1, input)
	}
	return n.text(2, output).text(4, op)
}

func (b *builder) op(op string, inputs ...string) string {
	return b.node(b.fresh(), op, "", 0, inputs...)
}

// matrix describes a float32 matrix with any number of rows.
func matrix(name string, columns int) message {
	shape := message{}.bytes(1, message{}.text(2, "rows")).bytes(1, message{}.number(1, columns))
	return message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.number(1, float32Type).bytes(2, shape)))
}

func (b *builder) input(columns int) string {
	b.graph = b.graph.bytes(11, matrix("input", columns))
	return "input"
}

func (b *builder) output(name, value string, columns int) {
	b.node(name, "Identity", "", 0, value)
	b.graph = b.graph.bytes(12, matrix(name, columns))
}

// model wraps the graph, with one entry of metadata.
func (b *builder) model(name, key, value string) message {
	const irVersion, opset = 8, 17
	return message{}.number(1, irVersion).text(2, "deepbelief").bytes(7, b.graph.text(2, name)).
		bytes(8, message{}.number(2, opset)).bytes(14, message{}.text(1, key).text(2, value))
}
