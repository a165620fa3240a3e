package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/deepbelief/deepbelief/dataset"
	"github.com/deepbelief/deepbelief/internal/dense"
)

// generators write the commands' data files, given a number of rows. Each row belongs to one of a few hidden groups,
// so that there is something to learn.
var generators = map[string]func(out *bytes.Buffer, rows int, random *rand.Rand){
	"table.csv":  mixedTable(1, 0),
	"blanks.csv": mixedTable(1, 0.05),
	"long.csv":   mixedTable(40, 0),
	"bits.csv":   bits,
	"pixels.npy": pixels,
	"labels.csv": labels,
	"pairs.csv":  pairs,
	"posts.txt":  posts,
	"waves.csv":  waves,
	"torus.txt":  torus,
}

const groups = 10

// mixedTable has eight measurements and four categories, the last of which is named class.
func mixedTable(times int, blanks float64) func(*bytes.Buffer, int, *rand.Rand) {
	return func(out *bytes.Buffer, rows int, random *rand.Rand) {
		out.WriteString("a,b,c,d,e,f,g,h,p,q,r,class\n")
		for range rows * times {
			group, size := random.IntN(groups), random.NormFloat64()
			var cells []string
			for c := range 8 {
				cells = append(cells, fmt.Sprintf("%.3f", 3*math.Sin(float64(group*(c+1)))+size+random.NormFloat64()))
			}
			for c := range 4 {
				cells = append(cells, []string{"red", "green", "blue", "grey", "pink"}[(group/(c+1)+random.IntN(2))%5])
			}
			for c := range cells {
				if random.Float64() < blanks {
					cells[c] = ""
				}
			}
			fmt.Fprintln(out, strings.Join(cells, ","))
		}
	}
}

// bit is a noisy copy of a pattern that the group has.
func bit(row, column int, random *rand.Rand) int {
	inPattern := column/(row%groups+1)%5 == 0
	if inPattern != (random.Float64() < 0.05) {
		return 1
	}
	return 0
}

func bits(out *bytes.Buffer, rows int, random *rand.Rand) {
	for c := range 99 {
		fmt.Fprintf(out, "b%d,", c)
	}
	out.WriteString("class\n")
	for row := range rows {
		for c := range 99 {
			fmt.Fprintf(out, "%d,", bit(row, c, random))
		}
		fmt.Fprintln(out, row%2)
	}
}

func pixels(out *bytes.Buffer, rows int, random *rand.Rand) {
	images := dense.New(rows, 784)
	cells := images.Float32s()
	for i := range cells {
		cells[i] = float32(bit(i/784, i%784, random))
	}
	_ = dataset.WriteNPY(out, images) // a buffer takes anything
}

func labels(out *bytes.Buffer, rows int, _ *rand.Rand) {
	for row := range rows {
		fmt.Fprintln(out, row%groups)
	}
}

// favourite picks one of 2,000 things, most often a popular one of the row's own group.
func favourite(row int, random *rand.Rand) int {
	if random.Float64() < 0.3 {
		return random.IntN(2000)
	}
	return row%groups*200 + int(math.Pow(200, random.Float64()))
}

func pairs(out *bytes.Buffer, users int, random *rand.Rand) {
	out.WriteString("user,item,rating\n")
	for user := range users {
		seen := map[int]bool{}
		for range 25 {
			item := favourite(user, random)
			if !seen[item] {
				fmt.Fprintf(out, "%d,%d,%d\n", user, item, 1+(user+item)%3+random.IntN(3))
			}
			seen[item] = true
		}
	}
}

func posts(out *bytes.Buffer, rows int, random *rand.Rand) {
	for row := range rows {
		for range 60 {
			word := favourite(row, random)
			fmt.Fprintf(out, "q%c%c%c ", 'a'+word/676, 'a'+word/26%26, 'a'+word%26)
		}
		out.WriteByte('\n')
	}
}

func waves(out *bytes.Buffer, rows int, random *rand.Rand) {
	out.WriteString("x,y,z\n")
	for row := range rows {
		wave := func(period float64) float64 { return math.Sin(float64(row)/period) + 0.1*random.NormFloat64() }
		fmt.Fprintf(out, "%.3f,%.3f,%.3f\n", wave(2), wave(5), wave(11))
	}
}

// torus is a square grid with couplings of ±1. Each node lists its right neighbour, and then the one below.
func torus(out *bytes.Buffer, nodes int, random *rand.Rand) {
	side := 2 * int(math.Sqrt(float64(nodes))/2)
	fmt.Fprintln(out, side*side, 2*side*side)
	for y := range side {
		for x := range side {
			fmt.Fprintln(out, 1+y*side+x, 1+y*side+(x+1)%side, 2*random.IntN(2)-1)
			fmt.Fprintln(out, 1+y*side+x, 1+(y+1)%side*side+x, 2*random.IntN(2)-1)
		}
	}
}
