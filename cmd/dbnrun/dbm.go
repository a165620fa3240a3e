package main

import "github.com/deepbelief/deepbelief/workflow"

type trainDBMCommand struct {
	labelledFlags
	workflow.DBM
	trainFlags
}

func (trainDBMCommand) Help() string {
	return `Examples:

	dbnrun train dbm --data images.npy --hidden 500,1000 --binarise --out dbm.safetensors
	dbnrun finetune classifier dbm.safetensors --data images.npy --labels labels.npy --out classifier.safetensors`
}

func (t trainDBMCommand) Run(c *console) error { return t.train(c, t.data(), t.DBM) }
