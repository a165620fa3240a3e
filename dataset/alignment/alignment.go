// Package alignment reads aligned protein, RNA and DNA sequences from FASTA, A2M and A3M files, weighs them by
// their similarity, and applies lists of mutations to them.
//
// Importing it also lets package dataset read an alignment as a table, with a column for each site.
package alignment

import (
	"fmt"
	"strings"

	"github.com/deepbelief/deepbelief/dataset/records"
)

// Alphabet lists the letters that a site may hold. The gap comes last.
type Alphabet string

// The alphabets.
const (
	Protein Alphabet = "ACDEFGHIKLMNPQRSTVWY-"
	RNA     Alphabet = "ACGU-"
	DNA     Alphabet = "ACGT-"
)

// Name is "protein", "RNA" or "DNA", and "" for any other alphabet.
func (a Alphabet) Name() string {
	return map[Alphabet]string{Protein: "protein", RNA: "RNA", DNA: "DNA"}[a]
}

// Gap is the code of the gap.
func (a Alphabet) Gap() byte { return byte(len(a) - 1) }

// Code returns a letter's place in the alphabet. Case does not matter, a dot is a gap, and T and U are one base.
// Any other letter gives the gap's code, and false.
func (a Alphabet) Code(letter byte) (code byte, known bool) {
	if isLower(letter) {
		letter -= 'a' - 'A'
	}
	switch {
	case letter == '.':
		letter = '-'
	case letter == 'T' && a == RNA:
		letter = 'U'
	case letter == 'U' && a == DNA:
		letter = 'T'
	}
	place := strings.IndexByte(string(a), letter)
	if place < 0 {
		return a.Gap(), false
	}
	return byte(place), true
}

// Spell turns codes into letters.
func (a Alphabet) Spell(codes []byte) string {
	letters := make([]byte, len(codes))
	for site, code := range codes {
		letters[site] = a[code]
	}
	return string(letters)
}

func isLower(letter byte) bool { return letter >= 'a' && letter <= 'z' }
func isUpper(letter byte) bool { return letter >= 'A' && letter <= 'Z' }

// Shape is what all the sequences of an alignment share.
type Shape struct {
	Alphabet Alphabet
	Sites    int
}

// Alignment is sequences of one length, at a byte for each site.
type Alignment struct {
	Shape
	Names []string
	// Codes holds the sequences one after another. A code is a place in the Alphabet.
	Codes []byte

	insertions int // letters that were dropped
	unknown    int // letters that were read as gaps
	// residues has an entry for each residue of the first sequence: its site, or −1 for an insertion.
	residues []int
}

// Len is the number of sequences.
func (a *Alignment) Len() int { return len(a.Names) }

// Sequence returns the codes of sequence i, which are the alignment's own.
func (a *Alignment) Sequence(i int) []byte { return a.Codes[i*a.Sites:][:a.Sites:a.Sites] }

// Select returns a copy of those sequences.
func (a *Alignment) Select(numbers []int) *Alignment {
	some := &Alignment{Shape: a.Shape}
	for _, i := range numbers {
		some.Names = append(some.Names, a.Names[i])
		some.Codes = append(some.Codes, a.Sequence(i)...)
	}
	return some
}

// Summary says in one line how the file was read.
func (a *Alignment) Summary() string {
	summary := fmt.Sprintf("%s of %s, %s (%s)",
		records.Counted(a.Len(), "sequence"), records.Counted(a.Sites, "site"), a.Alphabet.Name(), a.Alphabet)
	if a.insertions > 0 {
		summary += ", " + records.Counted(a.insertions, "inserted letter") + " dropped"
	}
	if a.unknown > 0 {
		summary += ", " + records.Counted(a.unknown, "unknown letter") + " read as gaps"
	}
	return summary
}

// Counts returns the total weight of each letter at each site, site by site. Nil weights are all 1.
func (a *Alignment) Counts(weights []float64) []float64 {
	letters := len(a.Alphabet)
	counts := make([]float64, a.Sites*letters)
	for i := range a.Len() {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		for site, code := range a.Sequence(i) {
			counts[site*letters+int(code)] += weight
		}
	}
	return counts
}

// FASTA returns the alignment as text, with each sequence on one line.
func (a *Alignment) FASTA() (text []byte) {
	for i, name := range a.Names {
		text = fmt.Appendf(text, ">%s\n%s\n", name, a.Alphabet.Spell(a.Sequence(i)))
	}
	return text
}
