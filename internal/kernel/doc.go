// Package kernel is arithmetic on slices: threaded matrix products of floats and of bytes, the weight update,
// activations and counter-based random numbers. It picks a Tier of routines for the CPU at run
// time. The assembly is printed by ./gen, and every routine has a twin in plain Go.
//
// # Contract
//
// Shapes are the caller's duty. A mismatch is a bug, and panics before any assembly runs.
//
// On one tier, an element's bits depend only on its own operands: not on the thread count, the
// batch size or its position. Each element of a product is one chain of multiply-adds in depth
// order. Skipping zeros leaves that chain's value unchanged as long as the other operand is
// finite; only the sign of a zero result may differ. Tiers agree to rounding, and give the same
// random bits.
//
// # Layout
//
// Products work on 64×64 blocks in per-worker scratch. A Right is a row of 64-column panels,
// [panel][depth rounded up to 16][64], padded with zeros and the same on every tier. A Left is
// either strided words or, when most are zero, a list of (offset, value) for each row and chunk of
// depth. Sums carry on from chunk to chunk, so the chain is the same.
//
// In bfloat16 both operands are panels of groups. A group covers 32 of the depth, with elements k
// and k+16 in one word: 16×64 words in a Right and 64×16 in a Left, which is what AMX's tiles load.
// The bfloat16 instructions add in orders of their own.
//
// In bytes, a word is a quad: four neighbours in depth. The left operand is the rows of a Bytes, and the
// right is panels of quads, [panel][depth/4][64]. Sums within a chunk of 128 quads are exact integers, so
// skipping the quads that are zero changes nothing.
//
// Routines take slices, with counts and strides in their elements. Assembly checks no bounds and
// needs no alignment. It touches only the elements named, except where a field of Tier says so.
package kernel

//go:generate go run ./gen
