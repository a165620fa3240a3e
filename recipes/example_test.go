package recipes_test

import (
	"context"
	"fmt"
	"log"

	"github.com/deepbelief/deepbelief/recipes"
)

// This takes some minutes, and downloads MNIST the first time.
func Example() {
	recipe, err := recipes.Load("hinton2006")
	if err != nil {
		log.Fatal(err)
	}
	model, summary, err := recipe.Run(context.Background(), recipes.Options{Dir: "hinton"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Core.Kind(), summary.Map()["error_rate"])
}
