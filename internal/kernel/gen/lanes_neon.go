package main

import "fmt"

type lanesNEON struct{ a *neon }

// laneEncodings holds each instruction with its size field and every register 0.
var laneEncodings = map[string]uint32{
	"ADD": 0x4e208400, "SUB": 0x6e208400, "CMGT": 0x4e203400, "SQXTN": 0x0e214800, "SQXTN2": 0x4e214800,
	"SXTL": 0x0f08a400, "FCVTMS": 0x4e21b800, "SCVTF": 0x4e21d800,
}

// sized prints an instruction in Arm's order. The conversions and SXTL have a size of 0.
func (l lanesNEON) sized(mnemonic string, size uint32, registers ...vec) {
	code := laneEncodings[mnemonic] | size<<22
	for i, r := range registers {
		code |= uint32(r) << [...]int{0, 5, 16}[i]
	}
	l.a.emit(fmt.Sprintf("WORD $0x%08x // %s %v", code, mnemonic, registers))
}

func sizeField(w laneWidth) uint32 { return uint32(w / 2) }

func (l lanesNEON) addressable(m mem, scratch reg) mem {
	l.a.pointTo(scratch, m)
	return at(scratch, 0)
}

func (l lanesNEON) widenBytes(dst vec, m mem) {
	l.a.emit("FMOVD", l.a.address(m), whole(dst))
	l.sized("SXTL", 0, dst, dst)
}

// narrow needs dst to differ from high.
func (l lanesNEON) narrow(from laneWidth, dst, low, high vec) {
	l.sized("SQXTN", sizeField(from/2), dst, low)
	l.sized("SQXTN2", sizeField(from/2), dst, high)
}

func (l lanesNEON) addLanes(w laneWidth, dst, x, y vec) { l.sized("ADD", sizeField(w), dst, x, y) }
func (l lanesNEON) subLanes(w laneWidth, dst, x, y vec) { l.sized("SUB", sizeField(w), dst, x, y) }
func (l lanesNEON) floorToInt(dst, x vec)               { l.sized("FCVTMS", 0, dst, x) }
func (l lanesNEON) intToFloat(dst, x vec)               { l.sized("SCVTF", 0, dst, x) }

func (l lanesNEON) above(w laneWidth, dst, x vec, y operand) {
	if w == wordLanes {
		l.a.vector("FCMGT", dst, x, l.a.held(y))
	} else {
		l.sized("CMGT", sizeField(w), dst, x, l.a.held(y))
	}
}
