package trainers_test

import (
	"context"
	"fmt"
	"log"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/models"
	"github.com/deepbelief/deepbelief/trainers"
	"github.com/deepbelief/deepbelief/units"
)

func Example() {
	rows := tensor.New(tensor.WithShape(2, 4), tensor.WithBacking([]float32{1, 1, 0, 0, 0, 0, 1, 1}))
	rbm, err := models.NewRBM(units.Binary(4), units.Binary(8), 1)
	if err != nil {
		log.Fatal(err)
	}
	settings := trainers.DefaultCD()
	settings.Epochs = 500
	trainer := trainers.Trainer{Seed: 1}
	if err := trainer.RBM(context.Background(), rbm, trainers.Data{Rows: rows}, settings); err != nil {
		log.Fatal(err)
	}
	restored, err := rbm.Reconstruct(tensor.New(tensor.WithBacking([]float32{1, 0, 0, 0})))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", restored.Float32s())
	// Output: [1 1 0 0]
}

func ExampleTrainer_Ratings() {
	data := &dataset.Ratings{Users: []string{"ann", "bob", "cy"}, Items: []string{"up", "wall-e", "jaws"}}
	for user, items := range [][]int32{{0}, {0, 1}, {0, 1, 2}} {
		for _, item := range items {
			data.Entries = append(data.Entries, dataset.Rating{User: int32(user), Item: item, Value: 1})
		}
	}
	settings := trainers.DefaultRatings(len(data.Users), len(data.Items), len(data.Entries))
	model, err := new(trainers.Trainer).Ratings(context.Background(), data, settings)
	if err != nil {
		log.Fatal(err)
	}
	list, err := model.Recommender().Recommend(models.Request{User: "ann", Count: 1, Reasons: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(list[0].Item, "because of", list[0].Because[0].Item)
	// Output: wall-e because of up
}
