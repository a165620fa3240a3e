package cell

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]float64{
		"1,234.5": 1234.5, "12,34,567": 1234567, "1 234": 1234, "1'234.50": 1234.5, "($5.25)": -5.25, "5-": -5, "$-5": -5,
		"−3": -3, "+.5": 0.5, "1e3": 1000, "007": 7, "１２": 12, "12 %": 12, "USD 5": 5, "5 kr": 5,
	} {
		if n, ok := ParseNumber(text, '.'); !ok || n.Value != want {
			t.Errorf("%q is %v (%v), want %g", text, n.Value, ok, want)
		}
	}
	for _, text := range []string{"", "-", "1,23", "0,123", "1,2,3", "1.2.3", "1-2", "--1", "$", "$5%", "0x10", "1_0", "1e999", "CAD12", "5 kg"} {
		if n, ok := ParseNumber(text, '.'); ok {
			t.Errorf("%q is taken for %g", text, n.Value)
		}
	}
}

func TestLongNumbersAreRightlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	texts := []string{"9007199254740993.0", "9007199254740993.01", "4503599627370496.5", "4503599627370497.5", "0.0000000000000000"}
	for range 100_000 {
		texts = append(texts, strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(4)), 'f', 12+r.IntN(8), 64))
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		if got, _, ok := ParsePlain(text, '.'); !ok || got != want {
			t.Fatalf("%s is %v, want %v", text, got, want)
		}
	}
}

// FuzzNumber holds the fast parser to strconv, and to giving back the text.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"-0.50", "123456789012.345", "1.5e-7", "0.12345678901234567", "$1,000", "(5 €)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := ParseEither(text); ok && (math.IsNaN(n.Value) || math.IsInf(n.Value, 0)) {
			t.Fatalf("%q is %g", text, n.Value)
		}
		value, decimals, ok := ParsePlain(text, '.')
		if !ok {
			return
		}
		if want, err := strconv.ParseFloat(text, 64); err != nil || want != value {
			t.Fatalf("%q is %g, want %g (%v)", text, value, want, err)
		}
		if decimals != ManyDecimals && strconv.FormatFloat(value, 'f', decimals, 64) != text {
			t.Fatalf("%q does not come back from %g and %d decimals", text, value, decimals)
		}
	})
}

func TestDates(t *testing.T) {
	const want = 19787 // 5 March 2024
	for _, text := range []string{
		"2024-03-05", "2024/3/5", "05.03.2024", "5/3/24", "05-03-2024", "5 Mar 2024", "05-MAR-24", "05Mar2024", "March 5, 2024",
		"Mar 5th, 2024", "Tuesday, 5 March 2024", "2024年3月5日", "20240305", "2024-03-05 00:00:00.000", "2024-03-05T05:30:00+0530",
		"5/3/2024 12:00 am", "2024-03-05 00:00:00 UTC",
	} {
		reader := DateReader{DayFirst: true}
		if days, ok := reader.Read(text); !ok || days != want {
			t.Errorf("%q is day %g (%v, by %q), want %d", text, days, ok, reader.Layout, want)
		}
	}
	for _, text := range []string{"1.2.10", "10.0.0.1", "555-12-3456", "Mayor 2024", "2024-13-01", "March", "18-24"} {
		if _, ok := new(DateReader).Read(text); ok {
			t.Errorf("%q is taken for a date", text)
		}
	}
}

// FuzzDate checks that a date which is read can be written and read again.
func FuzzDate(f *testing.F) {
	f.Add("Mon, 5 Feb 2024 10:00:00 +01:00", true)
	f.Add("1/2/03 4:05 PM", false)
	f.Fuzz(func(t *testing.T, text string, dayFirst bool) {
		reader := DateReader{DayFirst: dayFirst}
		days, ok := reader.Read(text)
		if !ok || days < 0 || days > 30000 {
			return
		}
		if again, ok := reader.Read(FormatDate(days, reader.Layout)); !ok || math.Abs(again-days) > 1e-6 {
			t.Fatalf("%q is day %g, and then %g by %q", text, days, again, reader.Layout)
		}
	})
}
