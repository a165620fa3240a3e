package main

import (
	"context"
	"math/rand/v2"
	"time"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/internal/dense"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

// paperNet is an untrained 784-500-500-2000 belief net.
func paperNet(classes int) (*models.DBN, error) {
	stack, err := models.Untrained(1, units.Binary(784), units.Binary(500), units.Binary(500))
	if err != nil {
		return nil, err
	}
	top, err := models.NewMemory(units.Binary(500), classes, units.Binary(2000), 1)
	if err != nil {
		return nil, err
	}
	return stack.Under(top)
}

// coins has independent cells, of which that share are 1.
func coins(rows, cols int, share float32) *tensor.Dense {
	table, random := dense.New(rows, cols), rand.New(rand.NewPCG(1, 2))
	cells := table.Float32s()
	for i := range cells {
		if random.Float32() < share {
			cells[i] = 1
		}
	}
	return table
}

func upDown(in inputs) (time.Duration, error) {
	net, err := paperNet(0)
	if err != nil {
		return 0, err
	}
	settings := trainers.DefaultUpDown()
	settings.Epochs = 1
	data := trainers.Data{Rows: dense.Rows(in.images, 0, in.rows()/6)}
	return in.firstEpoch(func(t *trainers.Trainer) error { return t.UpDown(context.Background(), net, data, settings) })
}

func deepMachine(in inputs) (time.Duration, error) {
	machine, err := models.NewDBM(units.Binary(784), 0, []units.Side{units.Binary(500), units.Binary(1000)}, 1)
	if err != nil {
		return 0, err
	}
	data := trainers.Data{Rows: dense.Rows(in.images, 0, in.rows()/6)}
	settings := trainers.DefaultJoint(in.rows()/6, machine.Inputs())
	settings.Epochs = 1
	return in.firstEpoch(func(t *trainers.Trainer) error { return t.Joint(context.Background(), machine, data, settings) })
}

func generalMachine(in inputs) (time.Duration, error) {
	machine, err := models.NewBoltzmann(64, 16)
	if err != nil {
		return 0, err
	}
	data := trainers.Data{Rows: coins(in.rows()/6, 64, 0.3)}
	settings := trainers.DefaultTwoPhase(in.rows() / 6)
	settings.Epochs = 1
	return in.firstEpoch(func(t *trainers.Trainer) error { return t.Boltzmann(context.Background(), machine, data, settings) })
}

func wideRBM(in inputs) (time.Duration, error) {
	const columns = 10_000
	return in.newRBM(coins(in.rows()/6, columns, 0.005), units.Binary(columns), 100, 100, 1, 0.05)
}

func oneRow(in inputs) (time.Duration, error) {
	net, err := paperNet(10)
	if err != nil {
		return 0, err
	}
	row := dense.Rows(in.images, 0, 1)
	start := time.Now()
	for range 1000 {
		if _, err := net.Classify(row); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
