package ops

import (
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/kernel"
)

// BLAS is gonum's BLAS with Sgemm on our kernels. It speeds up every float32 product of Gorgonia's
// own ops, in the whole process, once you call
//
//	gorgonia.Use(new(ops.BLAS))
//
// It is safe for concurrent use. It may skip the zeros of its left operand, so 0·NaN can give 0.
type BLAS struct {
	gonum.Implementation
	workspaces sync.Pool
}

type workspace struct {
	machine *kernel.Machine
	left    kernel.Left
	right   kernel.Right
	product []float32
}

// Sgemm sets C = alpha·op(A)·op(B) + beta·C, where C is m×n.
func (s *BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int,
	alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int,
) {
	if min(m, n, k) < 1 || alpha == 0 {
		s.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	w, ok := s.workspaces.Get().(*workspace)
	if !ok {
		w = &workspace{machine: kernel.NewMachine(0)}
	}
	defer s.workspaces.Put(w)
	w.machine.PackLeft(&w.left, stored(a, m, k, lda, tA), tA != blas.NoTrans)
	w.machine.PackRight(&w.right, stored(b, k, n, ldb, tB), tB != blas.NoTrans)
	out := stored(c, m, n, ldc, blas.NoTrans)
	if alpha == 1 && beta == 0 {
		w.machine.Multiply(out, &w.left, &w.right, kernel.Finish{})
		return
	}
	if len(w.product) < m*n {
		w.product = make([]float32, m*n)
	}
	product := kernel.Dense(w.product, m, n)
	w.machine.Multiply(product, &w.left, &w.right, kernel.Finish{})
	for r := range m {
		row := dense.Row(out, r)
		if beta == 0 {
			clear(row) // C need not hold numbers
		}
		kernel.Scale(row, row, beta)
		kernel.AddScaled(row, dense.Row(product, r), alpha)
	}
}

// stored views the memory of an operand that is rows×cols after any transposing.
func stored(data []float32, rows, cols, stride int, t blas.Transpose) kernel.Matrix {
	if t != blas.NoTrans {
		rows, cols = cols, rows
	}
	return kernel.Matrix{Data: data, Rows: rows, Cols: cols, Stride: stride}
}
