package search_test

import (
	"context"
	"fmt"
	"log"

	"github.com/deepbelief/deepbelief/dataset/problems"
	"github.com/deepbelief/deepbelief/models/search"
)

// Three items are worth 4, 2 and 3. The first two clash, and the first and the last go well together.
func ExampleSolve() {
	p := &problems.Problem{Format: problems.QUBO, Size: 3, Maximise: true, Terms: []problems.Term{
		{I: 0, J: 0, Value: 4}, {I: 1, J: 1, Value: 2}, {I: 2, J: 2, Value: 3},
		{I: 0, J: 1, Value: -6}, {I: 0, J: 2, Value: 1},
	}}
	result, err := search.Solve(context.Background(), p, search.Settings{States: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Best.State, result.Best.Energy, result.Optimal)
	fmt.Println(result.Others[0].State, result.Others[0].Energy)
	// Output:
	// [1 0 1] 8 true
	// [0 1 1] 5
}
