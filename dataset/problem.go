package dataset

import (
	"bufio"
	"io"
	"os"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/dataset/problems"
)

// Problem is a max-cut, Ising or QUBO problem.
type Problem = problems.Problem

// The commonest formats of problem files. Package problems has them all.
const (
	Gset  = problems.Gset
	Ising = problems.Ising
	QUBO  = problems.QUBO
)

// MaxVariables and MaxTerms bound a problem file.
const (
	MaxVariables = problems.MaxVariables
	MaxTerms     = problems.MaxTerms
)

// ReadProblem reads a problem from text or from a square .npy matrix, gzipped or not. The path "-" is standard input.
// With the format problems.Declared, the file must say what it holds.
func ReadProblem(path string, format problems.Format) (*Problem, error) {
	return readFileOrInput(path, func(r io.Reader) (*Problem, error) {
		in := bufio.NewReader(r)
		if !startsWith(in, npyMagic) {
			return problems.Parse(in, format)
		}
		matrix, err := readNPY(in)
		if err != nil {
			return nil, err
		}
		if len(matrix.shape) != 2 || matrix.shape[0] != matrix.shape[1] {
			return nil, errors.Errorf("has shape %v, want a square matrix", matrix.shape)
		}
		return problems.FromMatrix(matrix.shape[0], matrix.row, format)
	})
}

// ReadState reads a state of a problem from a file that [problems.Problem.ParseState] knows.
func ReadState(path string, p *Problem) ([]float32, error) {
	return readFileOrInput(path, p.ParseState)
}

func readFileOrInput[T any](path string, parse func(io.Reader) (T, error)) (result T, err error) {
	if path != "-" {
		return readFile(path, parse)
	}
	in, err := decompress(os.Stdin)
	if err == nil {
		result, err = parse(in)
	}
	return result, errors.Wrap(err, "standard input")
}
