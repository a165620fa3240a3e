package unitstest_test

import (
	"fmt"

	"github.com/deepbelief/deepbelief/units"
	"github.com/deepbelief/deepbelief/units/unitstest"
)

func ExampleCheck() {
	fmt.Println(unitstest.Check(units.NewDReLU(3)))
	// Output: <nil>
}
