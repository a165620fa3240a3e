package main

// lanesX86 is what AVX2 and AVX-512 share of laneISA.
type lanesX86 struct{ a *x86 }

var (
	x86LaneSuffix = map[laneWidth]string{byteLanes: "B", halfLanes: "W", wordLanes: "D"}
	x86Pack       = map[laneWidth]string{halfLanes: "VPACKSSWB", wordLanes: "VPACKSSDW"}
)

// greaterThan is a predicate of VCMPPS.
const greaterThan = imm(14)

func (l lanesX86) addressable(m mem, _ reg) mem        { return m }
func (l lanesX86) widenBytes(dst vec, m mem)           { l.a.emit("VPMOVSXBW", m, dst) }
func (l lanesX86) addLanes(w laneWidth, dst, x, y vec) { l.a.emit("VPADD"+x86LaneSuffix[w], y, x, dst) }
func (l lanesX86) subLanes(w laneWidth, dst, x, y vec) { l.a.emit("VPSUB"+x86LaneSuffix[w], y, x, dst) }
func (l lanesX86) intToFloat(dst, x vec)               { l.a.emit("VCVTDQ2PS", x, dst) }

type lanesAVX2 struct{ lanesX86 }

// narrow ends with a permutation, because x86 packs within each 128 bits.
func (l lanesAVX2) narrow(from laneWidth, dst, low, high vec) {
	l.a.emit(x86Pack[from], high, low, dst)
	l.a.emit("VPERMQ", imm(0b11_01_10_00), dst, dst)
}

func (l lanesAVX2) above(w laneWidth, dst, x vec, y operand) {
	if w == wordLanes {
		l.a.emit("VCMPPS", greaterThan, y, x, dst)
	} else {
		l.a.emit("VPCMPGT"+x86LaneSuffix[w], y, x, dst)
	}
}

func (l lanesAVX2) floorToInt(dst, x vec) {
	const down = imm(9)
	l.a.emit("VROUNDPS", down, x, dst)
	l.a.emit("VCVTPS2DQ", dst, dst)
}

type lanesAVX512 struct{ lanesX86 }

func (l lanesAVX512) narrow(from laneWidth, dst, low, high vec) {
	order := l.a.spare(0)
	l.a.emit(x86Pack[from], high, low, dst)
	l.a.emit("VMOVUPS", l.a.table("evenThenOdd", []uint32{0, 0, 2, 0, 4, 0, 6, 0, 1, 0, 3, 0, 5, 0, 7, 0}), order)
	l.a.emit("VPERMQ", dst, order, dst)
}

func (l lanesAVX512) above(w laneWidth, dst, x vec, y operand) {
	if w == wordLanes {
		l.a.emit("VCMPPS", greaterThan, y, x, "K2")
	} else {
		l.a.emit("VPCMPGT"+x86LaneSuffix[w], y, x, "K2")
	}
	l.a.emit("VPMOVM2"+x86LaneSuffix[w], "K2", dst)
}

func (l lanesAVX512) floorToInt(dst, x vec) { l.a.emit("VCVTPS2DQ.RD_SAE", x, dst) }
