package main

import (
	"path/filepath"
	"time"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/internal/mnist"
	"github.com/deepbelief/deepbelief/ops"
)

// job is one row of the table.
type job struct {
	name string
	// peer is a Python function that has @job, and then its arguments. It is nil if there is no peer.
	peer []any
	// ours does the same work once, and returns the time of the part that the peer times.
	ours func(inputs) (time.Duration, error)
}

// headline matches the jobs that the README quotes.
const headline = "^binary RBM"

var jobs = []job{
	binaryRBM(500, 100, 1),
	binaryRBM(2000, 100, 1),
	binaryRBM(500, 10, 1),
	binaryRBM(500, 100, 10),
	{"Gaussian RBM, 784 dense columns, 500 hidden", []any{"gaussian_rbm"}, gaussianRBM},
	{"categorical RBM, 100 columns of 21 states, 100 hidden, CD-5", []any{"categorical_rbm"}, categoricalRBM},
	{"convolutional RBM, 40 filters of 12×12, pooled by 2, batch 32", []any{"convolutional_rbm"}, convolutionalRBM},
	{"dReLU RBM, 53 sites of 21 letters, 100 hidden, PCD-10, Adam, L1²", []any{"family"}, proteinFamily},
	{"fine-tuning 784-500-500-2000-10", []any{"fine_tuning"}, fineTuning},
	{"sampling 784×500, 100 chains", []any{"sampling"}, sampling},
	{"AIS 784×500, 128 runs", []any{"ais"}, ais},
	{"up-down 784-500-500-2000", []any{"up_down"}, upDown},
	{"DBM 784-500-1000, 10 rounds of mean field, 5 sweeps of 100 chains", []any{"deep_machine"}, deepMachine},
	{"general BM of 64 + 16 units, 12 sweeps of 128 replicas", []any{"general_machine"}, generalMachine},
	{"sparse RBM, 10,000 columns with 0.5% on, 100 hidden", []any{"wide_rbm"}, wideRBM},
	{"one row through Classify, 784-500-500-2000, 1,000 times", []any{"one_row"}, oneRow},
}

// inputs is what every job is given.
type inputs struct {
	images    *tensor.Dense
	precision ops.Precision
}

// rows is the number of images, which sets the size of every job.
func (in inputs) rows() int { return in.images.Shape()[0] }

func loadInputs(mnistDir string, rows int, precision ops.Precision) (inputs, error) {
	images, _, _, err := dataset.Load(filepath.Join(mnistDir, mnist.TrainImages), dataset.Options{})
	if err != nil {
		return inputs{}, err
	}
	return inputs{images: dense.Rows(images, 0, rows), precision: precision}, nil
}
