package spec

const (
	// Levels is the byte that stands for 1. Seven bits suit every instruction set: Arm's products are
	// signed on both sides, and AVX2's would saturate with eight.
	Levels = 127
	// Quad is the number of bytes in a word, which one instruction multiplies and adds.
	Quad = 4
	// DenseRows is the rows that a product of bytes sums at once, when it takes the whole depth.
	DenseRows = 4
	// ListedRows is the same when it takes only the quads that are not zero in those rows.
	ListedRows = 2
	// Faint is the probability under which thinning turns one into 0 or Faint, at random and without bias.
	Faint = 8.0 / Levels
	// ThinningBits is how many low bits of the probability are the random number for that.
	ThinningBits = 14
	// Dither is the bits of the float 1.5·2¹⁵ + ½, whose low byte is a fraction and whose next is a whole number.
	Dither = 0x47400080
)
