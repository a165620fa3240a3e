package main

import "slices"

// hoisting is a back end that takes constants from registers where it can. A loop that does little but
// arithmetic with constants would otherwise wait for their loads.
type hoisting struct {
	isa
	wanted []bits
	held   map[bits]vec
}

// hoisted writes a routine with its constants in the registers that it leaves free. The routine
// must take its registers from the writer, apart from those of the activations.
func hoisted(write func(*writer)) func(*writer) {
	return func(w *writer) {
		h := &hoisting{isa: w.isa, held: map[bits]vec{}}
		trial := &writer{isa: h}
		w.rehearse(func() { write(trial) })
		free := vec(max(trial.vecs, int(firstFree)))
		for _, constant := range h.wanted[:min(len(h.wanted), w.registers()-2-int(free))] {
			w.move(free, constant)
			h.held[constant] = free
			free++
		}
		write(&writer{isa: h})
	}
}

// rehearse runs write, and discards the code.
func (a *listing) rehearse(write func()) {
	code, labels := a.code.String(), a.labels
	write()
	a.code.Reset()
	a.code.WriteString(code)
	a.labels = labels
}

func (h *hoisting) find(x operand) operand {
	constant, ok := x.(bits)
	if !ok {
		return x
	}
	if !slices.Contains(h.wanted, constant) {
		h.wanted = append(h.wanted, constant)
	}
	register, ok := h.held[constant]
	if !ok {
		return x
	}
	return register
}

func (h *hoisting) move(dst vec, x operand)               { h.isa.move(dst, h.find(x)) }
func (h *hoisting) op(o operation, dst, x vec, y operand) { h.isa.op(o, dst, x, h.find(y)) }
func (h *hoisting) addProduct(dst, x vec, y operand)      { h.isa.addProduct(dst, x, h.find(y)) }
func (h *hoisting) subProduct(dst, x vec, y operand)      { h.isa.subProduct(dst, x, h.find(y)) }
func (h *hoisting) horner(dst, x vec, y operand)          { h.isa.horner(dst, x, h.find(y)) }
func (h *hoisting) keepIfLess(dst, x vec, y operand)      { h.isa.keepIfLess(dst, x, h.find(y)) }
