package main

import "github.com/deepbelief/deepbelief/workflow"

type trainConvCommand struct {
	labelledFlags
	workflow.Conv
	trainFlags
}

func (trainConvCommand) Help() string {
	return `Each layer is a convolutional RBM with probabilistic max-pooling. Images are grey or in colour. A last layer
whose filters cover all that is left of the image is a fully connected one.

Examples:

	dbnrun train conv --data images.npy --filters 40,40 --size 12,6 --pool 2 --out conv.safetensors
	dbnrun train conv --data photos.npy --labels kinds.csv --units gaussian --out classifier.safetensors`
}

func (t trainConvCommand) Run(c *console) error { return t.train(c, t.data(), t.Conv) }
