package main

import (
	"strconv"
	"strings"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/workflow"
)

type trainRatingsCommand struct {
	dataFlags      `set:"data=Rows of user, item and rating, separated by commas, semicolons, tabs or ::."`
	workflow.Roles `group:"Reading the data"`
	workflow.Ratings
	trainFlags
}

func (trainRatingsCommand) Help() string {
	return `The model file keeps the training ratings, because it infers each user from them.

Example:

	dbnrun train ratings --data ratings.csv --out ratings.safetensors`
}

func (t trainRatingsCommand) Run(c *console) error {
	data := t.data()
	data.Roles = t.Roles
	return t.train(c, data, t.Ratings)
}

type recommendCommand struct {
	modelArgument
	workflow.Recommendation
	Ratings []string `name:"rated" placeholder:"ITEM=RATING" help:"Ratings of a new user, or more for --user."`
	Out     string   `placeholder:"FILE" help:"A .csv file (default: CSV on standard output)."`
}

func (recommendCommand) Help() string {
	return `Examples:

	dbnrun recommend ratings.safetensors --user 42
	dbnrun recommend ratings.safetensors --rated 318=5,356=2.5`
}

func (r recommendCommand) Run(c *console) error {
	rated, err := parseRatings(r.Ratings)
	if err != nil {
		return err
	}
	r.Rated = rated
	if err := checkOutput(r.Out, []string{".csv", ".txt", ""}, r.Model); err != nil {
		return err
	}
	model, err := workflow.Load(r.Model)
	if err != nil {
		return err
	}
	ranked, err := model.Recommend(c.ctx, r.Recommendation)
	if err != nil {
		return err
	}
	return c.writeTable(ranked, r.Out)
}

func parseRatings(pairs []string) (map[string]float64, error) {
	ratings := map[string]float64{}
	for _, pair := range pairs {
		at := strings.LastIndexByte(pair, '=')
		rating, err := strconv.ParseFloat(strings.TrimSpace(pair[at+1:]), 64)
		if at < 1 || err != nil {
			return nil, errors.Errorf("--rated has %q; want ITEM=RATING, with a decimal point", pair)
		}
		ratings[strings.TrimSpace(pair[:at])] = rating
	}
	return ratings, nil
}
