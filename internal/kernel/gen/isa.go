package main

import (
	"math"

	"github.com/deepbelief/deepbelief/internal/kernel/spec"
)

const (
	word      = 4 // bytes
	address   = 8
	cacheLine = 64
	block     = spec.Block
	blockRow  = block * word
)

type (
	// reg is a general register. They count from 1, so that 0 can mean none.
	reg int
	// imm is an integer in an instruction.
	imm int
	// vec is a vector register.
	vec int
	// bits is a constant vector with one word in every lane.
	bits uint32
	// ramp is a constant vector whose lane i is the integer i·ramp.
	ramp uint32
	// mem is the byte address base + index·scale + offset.
	mem struct {
		base, index   reg
		scale, offset int
	}
	// scalar is a reg or an imm.
	scalar any
	// operand is a vec, bits, ramp or mem.
	operand any
)

func float(x float32) bits { return bits(math.Float32bits(x)) }

func at(base reg, offset int) mem { return mem{base: base, offset: offset} }

// element addresses the i-th word from base.
func element(base, i reg) mem { return mem{base: base, index: i, scale: word} }

func (m mem) plus(offset int) mem {
	m.offset += offset
	return m
}

// operation is done lane by lane, on floats unless its name says otherwise.
type operation int

const (
	add operation = iota
	sub
	mul
	div
	addInt
	mulInt
	and
	or
	xor
)

// isa is what a back end provides. Destinations come first.
type isa interface {
	scalarISA
	vectorISA
	selectionISA
	byteISA
	begin(symbol string, f frame)
	end()
	rehearse(write func())
	// text returns the assembly of all routines so far, with their constants.
	text() string
}

type scalarISA interface {
	argument(dst reg, name string)
	subtractArgument(dst reg, name string)
	returnInt(x reg)
	set(dst reg, x scalar)
	increase(dst reg, x scalar)
	// times sets dst = x·factor.
	times(dst, x reg, factor int)
	pointTo(dst reg, m mem)
	loadUint32(dst reg, m mem)
	storeUint32(m mem, x reg)
	prefetch(m mem)
	// claimLine is prefetch for a line that will be written.
	claimLine(address reg)
	// claimRow claims the row of a block whose address is stored at m.
	claimRow(m mem)
	// whileAbove repeats body as long as x > limit, as signed integers.
	whileAbove(x reg, limit scalar, body func())
	// ifAbove runs then if x > y, and otherwise if not.
	ifAbove(x reg, y scalar, then, otherwise func())
	// ifEqual runs body if x == y.
	ifEqual(x reg, y scalar, body func())
}

type vectorISA interface {
	lanes() int
	registers() int
	// each runs body with i at the start of each run of the n elements. A run is step elements
	// or a shorter last one; load and store touch only those, and load zeroes the other lanes.
	each(i, n reg, body func(step int))
	// zeroPastRun zeroes the lanes of x that lie outside the run of each.
	zeroPastRun(x vec)

	load(dst vec, m mem)
	store(m mem, x vec)
	move(dst vec, x operand)
	broadcast(dst vec, m mem)
	broadcastArgument(dst vec, name string)

	op(o operation, dst, x vec, y operand)
	squareRoot(dst, x vec)
	shiftLeft(dst, x vec, n int)
	shiftRight(dst, x vec, n int)
	// addProduct sets dst += x·y, subProduct dst −= x·y, and horner dst = dst·x + y, rounding once.
	addProduct(dst, x vec, y operand)
	subProduct(dst, x vec, y operand)
	horner(dst, x vec, y operand)
	// atLeast and atMost bound x and keep NaN. dst is not x.
	atLeast(dst, x vec, bound bits)
	atMost(dst, x vec, bound bits)
	// keepIfLess zeroes dst except where x < y, and zeroIfLess zeroes it there.
	keepIfLess(dst, x vec, y operand)
	zeroIfLess(dst, x vec, y operand)

	// addWide adds the halves of x to the float64 lanes of sums. returnWide returns their total.
	addWide(sums [2]vec, x vec)
	returnWide(sums [2]vec)
	// transposeSquare transposes the first lanes() registers, and returns where the rows now are.
	transposeSquare() []vec
	// appendNonZero stores the non-zero lanes of x at values[n:] and the same lanes of tags at
	// offsets[n:], a whole vector each, and advances n.
	appendNonZero(values, offsets, n reg, x, tags vec)
}

// writer hands out the registers of one routine.
type writer struct {
	isa
	regs, vecs int
}

func (w *writer) reg() reg {
	w.regs++
	return reg(w.regs)
}

func (w *writer) vec() vec {
	if w.vecs++; w.vecs > w.registers()-2 {
		panic("a routine needs the back end's spare registers")
	}
	return vec(w.vecs - 1)
}

func (w *writer) arg(name string) reg {
	r := w.reg()
	w.argument(r, name)
	return r
}

// stride loads an argument that counts words, in bytes.
func (w *writer) stride(name string) reg {
	r := w.arg(name)
	w.times(r, r, word)
	return r
}

func (w *writer) vecArg(name string) vec {
	v := w.vec()
	w.broadcastArgument(v, name)
	return v
}

// repeat runs body n times, counting n down.
func (w *writer) repeat(n reg, body func()) {
	w.whileAbove(n, imm(0), func() {
		body()
		w.increase(n, imm(-1))
	})
}
