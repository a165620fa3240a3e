package kernel

import "golang.org/x/sys/cpu"

func assemblyTiers() []*Tier {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasPOPCNT {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL {
		return append(bfloat16Tiers(), &avx512Tier, &avx2Tier)
	}
	return []*Tier{&avx2Tier}
}

//go:noescape
func tilesAMX(dst, a, b, init []float32, rows, cols, groups, initStride int, ahead []uintptr)

//go:noescape
func tilesAVX512BF16(dst, a, b, init []float32, rows, cols, groups, initStride int, ahead []uintptr)

func bfloat16Tiers() []*Tier {
	t := avx512Tier
	switch {
	case cpu.X86.HasAMXTile && cpu.X86.HasAMXBF16 && permitTiles():
		t.name, t.tiles, t.fastTiles = "amx", tilesAMX, true
	case cpu.X86.HasAVX512BF16:
		t.name, t.tiles = "avx512bf16", tilesAVX512BF16
	default:
		return nil
	}
	return []*Tier{&t}
}
