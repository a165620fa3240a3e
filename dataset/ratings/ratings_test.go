package ratings

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/deepbelief/deepbelief/dataset/input"
)

func parse(text string, o Options) (*Set, error) {
	f, err := input.New(strings.NewReader(text), "f")
	if err != nil {
		return nil, err
	}
	return Parse(f, o)
}

func check(t *testing.T, text string, o Options, want string) {
	t.Helper()
	set, err := parse(text, o)
	got := fmt.Sprint(err)
	if err == nil {
		got = fmt.Sprint(set.Users, set.Items, set.Entries, " ", set.Summary)
	}
	if !strings.Contains(got, want) {
		t.Errorf("%q gives %s; want %s", text, got, want)
	}
}

func TestRatingsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"007,A b,4.5\n7,c,2\n007,c,1\n",
		"007::A b::4.5::99\n7::c::2::99\n007::c::1::99",
		"u\ti\tr\r\n007\tA b\t4.5\r\n\r\n7\tc\t2\r\n007\tc\t1\r\n",
		",0,1,2\n0,007,A b,4.5\n1,7,c,2\n2,007,c,1\n",
		"\uFEFFMy ratings\nRating;When;MovieID;userId\n4,5;1;A b;007\n2;1;c;7\n1;1;\"c\";007\n",
		"\"user\" \"item\" \"rating\"\n\"1\" 007 \"A b\" 4.5\n\"2\" 7 c 2\n\"3\" 007 c 1\n",
		"user,item,rating,tags\n007,A b,4.5,x;y\n7,d,,x;y\n7,c,2,x;z\n,,,\n007,c,1,y;z\n",
		"user_id,title,book_id,helpful_votes,avg_rating,rating\n007,t,A b,9,3,4.5\n7,t,c,9,3,2\n007,t,c,9,3,1\n",
	} {
		check(t, text, Options{}, "[007 7] [A b c] [{0 0 4.5} {1 1 2} {0 1 1}]")
	}
}

func TestRoles(t *testing.T) {
	check(t, "user,song,timestamp,plays\na,b,5,7\n", Options{}, "user: user, item: song, rating: plays")
	check(t, "a,b,c\n1,2,3\n", Options{User: "C", Item: "1"}, "[3] [1] [{0 0 2}]")
	for _, pairs := range []string{"user,item\n1,2\n", "1,2\n", "1,2,1700000000\n", "user,item,date\n1,2,2024-01-01\n"} {
		check(t, pairs, Options{Optional: true}, "[1] [2] [{0 0 NaN}]")
		check(t, pairs, Options{}, "has no column of ratings")
	}
	check(t, "user,item,a,b\n1,2,3,4\n", Options{Optional: true, Rating: None}, "rating: none")
	check(t, "user,item,rating\n1,2,\n", Options{Optional: true}, "[{0 0 NaN}]")
}

func TestRefusals(t *testing.T) {
	matrix, indexed := "user,up,heat\n", ""
	for i := range 10 {
		matrix += fmt.Sprintf("u%d,%d,%d\n", i, 1+i%5, 5-i%4)
		indexed += fmt.Sprintf("%d,%d,%d,%d\n", i+30, i/3, 40+i%3, 1+i%5)
	}
	for text, message := range map[string]string{
		matrix: "looks like a matrix", indexed: "--user-column", "user,item,a,b\n1,2,3,4\n": "--rating-column",
		"1,2,3\n1,3,good\n1,4,2": "line 2: the rating", "u,i,r\n1,2,4,5\n1,3,4\n": "line 2 has 4 cells", "user,item,rating\n": "no ratings",
		"row,user,place,rating\n1,a,b,2": "which column holds the item", "0,1,2\n5,6,1": "ambiguous", "1,,3\n": "line 1",
		"user;item;plays\na;b;1.250\n": "--decimal",
	} {
		check(t, text, Options{}, message)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("user,item,rating\n1,2,3.5\n", true)
	f.Add("1::2::3::4\n", false)
	f.Fuzz(func(t *testing.T, content string, optional bool) {
		set, err := parse(content, Options{Optional: optional})
		if err != nil {
			return
		}
		for _, e := range set.Entries {
			if set.Users[e.User] == "" || set.Items[e.Item] == "" || !optional && math.IsNaN(float64(e.Value)) {
				t.Fatalf("accepted %v", e)
			}
		}
	})
}

// BenchmarkParse reads a million pairs over 100,000 items.
func BenchmarkParse(b *testing.B) {
	text := []byte("user,item\n")
	for i := range 1_000_000 {
		text = fmt.Appendf(text, "u%d,i%d\n", i/50, i*7919%100_000)
	}
	content := string(text)
	for b.Loop() {
		if _, err := parse(content, Options{Optional: true}); err != nil {
			b.Fatal(err)
		}
	}
}
