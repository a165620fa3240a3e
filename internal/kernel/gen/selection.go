package main

// selectionISA is the part of a back end that picks between lanes, or works on them in float64.
type selectionISA interface {
	// greater sets dst to the larger of x and y.
	greater(dst, x, y vec)
	// replaceIfLess sets dst to value where x < y.
	replaceIfLess(dst, value, x vec, y operand)
	// addWideProduct adds the halves of x·y, multiplied in float64, to the lanes of sums. It overwrites x and y.
	addWideProduct(sums [2]vec, x, y vec)
}

func (a *x86) greater(dst, x, y vec)  { a.emit("VMAXPS", y, x, dst) }
func (a *neon) greater(dst, x, y vec) { a.vector("FMAX", dst, x, y) }

func (a *avx2) replaceIfLess(dst, value, x vec, y operand) {
	a.emit("VCMPPS", less, y, x, a.spare(0))
	a.emit("VBLENDVPS", a.spare(0), value, dst, dst)
}

func (a *avx512) replaceIfLess(dst, value, x vec, y operand) {
	a.emit(a.onWords("VCMPPS", y), less, y, x, "K2")
	a.emit("VMOVAPS", value, "K2", dst)
}

func (a *neon) replaceIfLess(dst, value, x vec, y operand) {
	a.vector("FCMGT", a.spare(0), a.held(y), x)
	a.vector("BIT", dst, value, a.spare(0))
}

func (a *avx2) addWideProduct(sums [2]vec, x, y vec) {
	a.addHalves(sums, x, y, xmm, "VEXTRACTF128")
}

func (a *avx512) addWideProduct(sums [2]vec, x, y vec) {
	a.addHalves(sums, x, y, ymm, "VEXTRACTF64X4")
}

func (a *x86) addHalves(sums [2]vec, x, y vec, lowHalf func(vec) string, extract string) {
	for half, sum := range sums {
		for i, factor := range []vec{x, y} {
			if half == 1 {
				a.emit(extract, imm(1), factor, lowHalf(factor))
			}
			a.emit("VCVTPS2PD", lowHalf(factor), a.spare(i))
		}
		a.emit("VFMADD231PD", a.spare(0), a.spare(1), sum)
	}
}

func (a *neon) addWideProduct(sums [2]vec, x, y vec) {
	for half, widen := range []string{"FCVTL", "FCVTL2"} {
		a.vector(widen, a.spare(0), x)
		a.vector(widen, a.spare(1), y)
		a.vector("FMLA.2D", sums[half], a.spare(0), a.spare(1))
	}
}
