package main

import (
	"fmt"
	bitwise "math/bits"
)

// arm64 is the scalar half of the NEON back end. It keeps R0, R16 and R17 for itself.
type arm64 struct{ listing }

func (a *arm64) name(o any) string {
	switch o := o.(type) {
	case reg:
		return fmt.Sprintf("R%d", o)
	case imm:
		return fmt.Sprintf("$%d", o)
	}
	return o.(string)
}

// base returns a register that holds m without its offset. An instruction cannot take both an index and an offset.
func (a *arm64) base(m mem) string {
	if m.index == 0 {
		return a.name(m.base)
	}
	a.emit("ADD", fmt.Sprintf("%s<<%d", a.name(m.index), bitwise.TrailingZeros(uint(m.scale))), m.base, "R0")
	return "R0"
}

func (a *arm64) address(m mem) string { return fmt.Sprintf("%d(%s)", m.offset, a.base(m)) }

func (a *arm64) end() { a.emit("RET") }

func (a *arm64) argument(dst reg, name string) { a.emit("MOVD", a.frame.slot(name), dst) }
func (a *arm64) returnInt(x reg)               { a.emit("MOVD", x, a.frame.slot("ret")) }
func (a *arm64) set(dst reg, x scalar)         { a.emit("MOVD", x, dst) }
func (a *arm64) increase(dst reg, x scalar)    { a.emit("ADD", x, dst) }
func (a *arm64) pointTo(dst reg, m mem)        { a.emit("ADD", imm(m.offset), a.base(m), dst) }
func (a *arm64) loadUint32(dst reg, m mem)     { a.emit("MOVWU", a.address(m), dst) }
func (a *arm64) storeUint32(m mem, x reg)      { a.emit("MOVW", x, a.address(m)) }

func (a *arm64) subtractArgument(dst reg, name string) {
	a.emit("MOVD", a.frame.slot(name), "R0")
	a.emit("SUB", "R0", dst)
}

func (a *arm64) times(dst, x reg, factor int) {
	a.emit("MOVD", imm(factor), "R0")
	a.emit("MUL", "R0", x, dst)
}

func (a *arm64) prefetch(m mem) {
	a.emit("ADD", imm(m.offset), a.base(m), "R0")
	a.emit("PRFM", "(R0)", "PLDL2KEEP")
}

func (a *arm64) claimLine(address reg) { a.emit("PRFM", "("+a.name(address)+")", "PSTL2KEEP") }

func (a *arm64) claimRow(m mem) {
	a.emit("MOVD", a.address(m), "R0")
	for offset := 0; offset < blockRow; offset += cacheLine {
		a.emit("PRFM", fmt.Sprintf("%d(R0)", offset), "PSTL2KEEP")
	}
}

func (a *arm64) whileAbove(x reg, limit scalar, body func()) {
	a.loop("BLE", "BGT", func() { a.emit("CMP", limit, x) }, body)
}

func (a *arm64) ifAbove(x reg, y scalar, then, otherwise func()) {
	a.emit("CMP", y, x)
	a.either("BLE", then, otherwise)
}

func (a *arm64) ifEqual(x reg, y scalar, body func()) {
	a.emit("CMP", y, x)
	a.unless("BNE", body)
}
