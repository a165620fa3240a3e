package main

// avx512 masks the last run of each with K1.
type avx512 struct{ x86 }

func newAVX512() *avx512 {
	a := &avx512{}
	a.start(16, 32, "Z")
	return a
}

func (a *avx512) each(i, n reg, body func(step int)) {
	a.wholeRuns(i, n, body)
	a.emit("MOVQ", n, "AX")
	a.emit("SUBQ", i, "AX")
	a.unless("JLE", func() {
		a.emit("VPBROADCASTD", "AX", a.spare(0))
		a.emit("VPCMPGTD", ramp(1), a.spare(0), "K1")
		a.tail(a.width, body)
	})
}

func (a *avx512) zeroPastRun(x vec) {
	if a.inTail {
		a.emit("VMOVUPS.Z", x, "K1", x)
	}
}

func (a *avx512) load(dst vec, m mem) {
	if a.inTail {
		a.emit("VMOVUPS.Z", m, "K1", dst)
	} else {
		a.move(dst, m)
	}
}

func (a *avx512) store(m mem, x vec) {
	if a.inTail {
		a.emit("VMOVUPS", x, "K1", m)
	} else {
		a.emit("VMOVUPS", x, m)
	}
}

func (a *avx512) keepIfLess(dst, x vec, y operand) { a.keepIf(less, dst, x, y) }
func (a *avx512) zeroIfLess(dst, x vec, y operand) { a.keepIf(notLess, dst, x, y) }

func (a *avx512) keepIf(predicate imm, dst, x vec, y operand) {
	a.emit(a.onWords("VCMPPS", y), predicate, y, x, "K2")
	a.emit("VMOVUPS.Z", dst, "K2", dst)
}

func (a *avx512) addWide(sums [2]vec, x vec) {
	t := a.spare(0)
	a.emit("VCVTPS2PD", ymm(x), t)
	a.emit("VADDPD", t, sums[0], sums[0])
	a.emit("VEXTRACTF64X4", imm(1), x, ymm(t))
	a.emit("VCVTPS2PD", ymm(t), t)
	a.emit("VADDPD", t, sums[1], sums[1])
}

func (a *avx512) returnWide(sums [2]vec) {
	a.emit("VADDPD", sums[1], sums[0], sums[0])
	a.emit("VEXTRACTF64X4", imm(1), sums[0], ymm(sums[1]))
	a.emit("VADDPD", ymm(sums[1]), ymm(sums[0]), ymm(sums[0]))
	a.returnTotal(sums[0], sums[1])
}

func (a *avx512) transposeSquare() []vec {
	const even, odd = "VSHUFF32X4 $0x88,", "VSHUFF32X4 $0xdd,"
	return a.transposeBy(shuffle{4, even, odd}, shuffle{8, even, odd})
}

// appendNonZero compresses in a register, because compressing to memory is very slow on Zen 4.
func (a *avx512) appendNonZero(values, offsets, n reg, x, tags vec) {
	t := a.spare(0)
	a.emit("VCMPPS", notEqual, bits(0), x, "K2")
	a.emit("VCOMPRESSPS", x, "K2", x)
	a.emit("VMOVUPS", x, element(values, n))
	a.move(t, tags)
	a.emit("VCOMPRESSPS", t, "K2", t)
	a.emit("VMOVUPS", t, element(offsets, n))
	a.emit("KMOVW", "K2", "AX")
	a.emit("POPCNTL", "AX", "AX")
	a.emit("ADDQ", "AX", n)
}
