package dataset

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
)

var benchFile = flag.String("file", "", "a table for BenchmarkRead, in place of 40 MB of mixed columns")

func benchContent() []byte {
	if *benchFile != "" {
		return must(os.ReadFile(*benchFile))
	}
	r := rand.New(rand.NewPCG(1, 1))
	text := []byte("kind,count,a,b,c,d,e,f\n")
	for len(text) < 40e6 {
		text = fmt.Appendf(text, "%s,%d", oneOf(r, "red", "green", "blue"), r.IntN(5000))
		for range 6 {
			text = fmt.Appendf(text, ",%.3f", 10*r.NormFloat64())
		}
		text = append(text, '\n')
	}
	return text
}

// BenchmarkRead times reading a table, and then also inferring its schema and encoding it.
func BenchmarkRead(b *testing.B) {
	content := benchContent()
	for _, stage := range []string{"read", "encode"} {
		b.Run(stage, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				t := must(ReadFrom(bytes.NewReader(content), "f"))
				if stage == "encode" {
					must(must(Infer(t, Options{})).Encode(t, Options{}))
				}
			}
		})
	}
}
