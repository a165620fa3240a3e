package main

import "github.com/deepbelief/deepbelief/workflow"

type trainTopicsCommand struct {
	dataFlags          `set:"data=SVMlight counts, or plain text with one document a line."`
	workflow.Numbering `group:"Reading the data"`
	workflow.Topics
	trainFlags
}

func (trainTopicsCommand) Help() string {
	return `Examples:

	dbnrun train topics --data posts.txt --out topics.safetensors
	dbnrun train topics --data train.svm --vocabulary words.txt --hidden 50 --out topics.safetensors`
}

func (t trainTopicsCommand) Run(c *console) error {
	data := t.data()
	data.Numbering = t.Numbering
	return t.train(c, data, t.Topics)
}
