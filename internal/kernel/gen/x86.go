package main

import (
	"fmt"
	"strings"
)

// Predicates of VCMPPS.
const (
	notEqual = imm(4)
	less     = imm(1)
	notLess  = imm(5)
)

// x86 is what the AVX2 and AVX-512 back ends share. They keep AX, and the two highest vector
// registers in the methods that need temporaries, for themselves.
type x86 struct {
	listing
	prefix string // of a vector register's name
}

func (a *x86) start(width, count int, prefix string) {
	a.width, a.count, a.prefix, a.spell = width, count, prefix, a.name
}

func (a *x86) name(o any) string {
	switch o := o.(type) {
	case reg:
		return strings.Fields("BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14 R15")[o-1]
	case imm:
		return fmt.Sprintf("$%d", o)
	case vec:
		return fmt.Sprintf("%s%d", a.prefix, o)
	case bits, ramp:
		return a.constant(o)
	case mem:
		if o.index == 0 {
			return fmt.Sprintf("%d(%s)", o.offset, a.name(o.base))
		}
		return fmt.Sprintf("%d(%s)(%s*%d)", o.offset, a.name(o.base), a.name(o.index), o.scale)
	}
	return o.(string)
}

// xmm and ymm name the low 128 and 256 bits of a register.
func xmm(v vec) string { return fmt.Sprintf("X%d", v) }
func ymm(v vec) string { return fmt.Sprintf("Y%d", v) }

// emitBytes prints an instruction that Go's assembler does not know, with its text as a comment.
func (a *x86) emitBytes(text string, code ...int) {
	line := ""
	for _, b := range code {
		line += fmt.Sprintf("BYTE $0x%02x; ", b)
	}
	a.emit(line + "// " + text)
}

func (a *x86) end() {
	a.emit("VZEROUPPER")
	a.emit("RET")
}

func (a *x86) argument(dst reg, name string) { a.emit("MOVQ", a.frame.slot(name), dst) }
func (a *x86) returnInt(x reg)               { a.emit("MOVQ", x, a.frame.slot("ret")) }
func (a *x86) set(dst reg, x scalar)         { a.emit("MOVQ", x, dst) }
func (a *x86) increase(dst reg, x scalar)    { a.emit("ADDQ", x, dst) }
func (a *x86) times(dst, x reg, factor int)  { a.emit("IMUL3Q", imm(factor), x, dst) }
func (a *x86) pointTo(dst reg, m mem)        { a.emit("LEAQ", m, dst) }
func (a *x86) loadUint32(dst reg, m mem)     { a.emit("MOVL", m, dst) }
func (a *x86) storeUint32(m mem, x reg)      { a.emit("MOVL", x, m) }

func (a *x86) subtractArgument(dst reg, name string) { a.emit("SUBQ", a.frame.slot(name), dst) }

func (a *x86) prefetch(m mem) { a.emit("PREFETCHT1", m) }

// claimAt prints PREFETCHW as bytes, because Go's assembler does not know it.
func (a *x86) claimAt(offset int) {
	a.emitBytes(fmt.Sprintf("PREFETCHW %d(AX)", offset), 0x0f, 0x0d, 0x88, offset, 0, 0, 0)
}

func (a *x86) claimLine(address reg) {
	a.emit("MOVQ", address, "AX")
	a.claimAt(0)
}

func (a *x86) claimRow(m mem) {
	a.emit("MOVQ", m, "AX")
	for offset := 0; offset < blockRow; offset += cacheLine {
		a.claimAt(offset)
	}
}

func (a *x86) whileAbove(x reg, limit scalar, body func()) {
	a.loop("JLE", "JGT", func() { a.emit("CMPQ", x, limit) }, body)
}

func (a *x86) ifAbove(x reg, y scalar, then, otherwise func()) {
	a.emit("CMPQ", x, y)
	a.either("JLE", then, otherwise)
}

func (a *x86) ifEqual(x reg, y scalar, body func()) {
	a.emit("CMPQ", x, y)
	a.unless("JNE", body)
}

// wholeRuns is the part of each that works on whole vectors.
func (a *x86) wholeRuns(i, n reg, body func(step int)) {
	a.set(i, imm(0))
	a.loop("JLE", "JGT", func() {
		a.emit("LEAQ", at(i, a.width-1), "AX")
		a.emit("CMPQ", n, "AX")
	}, func() {
		body(a.width)
		a.increase(i, imm(a.width))
	})
}

// broadcasts reports whether to read just one word of x, a constant. The linker aligns
// data to 32 bytes at most, so reading all of 64 would often span two cache lines.
func (a *x86) broadcasts(x operand) bool {
	_, constant := x.(bits)
	return constant && a.width*word == cacheLine
}

// onWords returns the form of an instruction on 32-bit lanes that suits its operand x.
func (a *x86) onWords(mnemonic string, x operand) string {
	if a.broadcasts(x) {
		return mnemonic + ".BCST"
	}
	return mnemonic
}

func (a *x86) move(dst vec, x operand) {
	if a.broadcasts(x) {
		a.emit("VBROADCASTSS", x, dst)
		return
	}
	a.emit("VMOVUPS", x, dst)
}

func (a *x86) broadcast(dst vec, m mem) { a.emit("VBROADCASTSS", m, dst) }

func (a *x86) broadcastArgument(dst vec, name string) {
	a.emit("VBROADCASTSS", a.frame.slot(name), dst)
}

func (a *x86) op(o operation, dst, x vec, y operand) {
	mnemonics := [...]string{
		add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS",
		addInt: "VPADDD", mulInt: "VPMULLD", and: "VANDPS", or: "VORPS", xor: "VXORPS",
	}
	a.emit(a.onWords(mnemonics[o], y), y, x, dst)
}

func (a *x86) squareRoot(dst, x vec)            { a.emit("VSQRTPS", x, dst) }
func (a *x86) shiftLeft(dst, x vec, n int)      { a.emit("VPSLLD", imm(n), x, dst) }
func (a *x86) shiftRight(dst, x vec, n int)     { a.emit("VPSRLD", imm(n), x, dst) }
func (a *x86) addProduct(dst, x vec, y operand) { a.emit(a.onWords("VFMADD231PS", y), y, x, dst) }
func (a *x86) subProduct(dst, x vec, y operand) { a.emit(a.onWords("VFNMADD231PS", y), y, x, dst) }
func (a *x86) horner(dst, x vec, y operand)     { a.emit(a.onWords("VFMADD213PS", y), y, x, dst) }

func (a *x86) atLeast(dst, x vec, bound bits) { a.bound("VMAXPS", dst, x, bound) }
func (a *x86) atMost(dst, x vec, bound bits)  { a.bound("VMINPS", dst, x, bound) }

// bound puts x in the place of the operand that is returned when either is NaN.
func (a *x86) bound(mnemonic string, dst, x vec, bound bits) {
	a.move(dst, bound)
	a.emit(mnemonic, x, dst, dst)
}

// returnTotal returns the sum of the four float64 lanes in the low 256 bits of sum.
func (a *x86) returnTotal(sum, spare vec) {
	a.emit("VEXTRACTF128", imm(1), ymm(sum), xmm(spare))
	a.emit("VADDPD", xmm(spare), xmm(sum), xmm(sum))
	a.emit("VHADDPD", xmm(sum), xmm(sum), xmm(sum))
	a.emit("VMOVSD", xmm(sum), a.frame.slot("ret"))
}

// shuffle is one stage of a transpose. It mixes registers distance apart with each of two
// instructions, given with any immediate.
type shuffle struct {
	distance  int
	low, high string
}

// transposeBy runs the stages within 128 bits and then those given, between two banks of registers.
func (a *x86) transposeBy(across ...shuffle) []vec {
	stages := append([]shuffle{{1, "VUNPCKLPS", "VUNPCKHPS"}, {2, "VUNPCKLPD", "VUNPCKHPD"}}, across...)
	from, to := 0, a.width
	for _, s := range stages {
		for r := range a.width {
			if r&s.distance == 0 {
				first, second := vec(from+r), vec(from+r+s.distance)
				a.emit(s.low, second, first, vec(to+r))
				a.emit(s.high, second, first, vec(to+r+s.distance))
			}
		}
		from, to = to, from
	}
	rows := make([]vec, a.width)
	for r := range rows {
		// The first two stages leave the middle two of every four rows swapped.
		rows[r] = vec(from + r&^3 + [4]int{0, 2, 1, 3}[r&3])
	}
	return rows
}
