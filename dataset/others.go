package dataset

import (
	"io"

	"gorgonia.org/tensor"

	"github.com/deepbelief/deepbelief/dataset/array"
	"github.com/deepbelief/deepbelief/dataset/documents"
	"github.com/deepbelief/deepbelief/dataset/input"
	"github.com/deepbelief/deepbelief/dataset/ratings"
)

// What is not a table of columns is read by a sub-package, which has further options.
type (
	// Ratings is users' ratings of items.
	Ratings = ratings.Set
	// Rating is one row of Ratings.
	Rating = ratings.Entry
	// Documents is the counts of words in some texts.
	Documents = documents.Set
	// Count is how often a document has a word.
	Count = documents.Count
)

// ReadRatings reads rows of user, item and rating. With optional set, a rating may be blank or its column absent.
func ReadRatings(path string, optional bool) (*Ratings, error) {
	return ratings.Read(path, ratings.Options{Optional: optional})
}

// ReadDocuments reads SVMlight counts, or plain text with one document a line. With a nil vocabulary it makes one:
// for text, up to size of the commonest words.
func ReadDocuments(path string, vocabulary []string, size int) (*Documents, error) {
	return documents.Read(path, documents.Options{Vocabulary: vocabulary, Size: size})
}

// ReadVocabulary reads a UTF-8 file with one word a line.
func ReadVocabulary(path string) ([]string, error) { return documents.ReadVocabulary(path, "") }

// ReadArrays reads every array of an .npz file as row-major float32.
func ReadArrays(path string) (map[string]*tensor.Dense, error) {
	return input.Parse(path, array.ReadAll)
}

// WriteNPY writes a float32, float64 or int tensor in NumPy's format, in C order.
func WriteNPY(w io.Writer, t *tensor.Dense) error { return array.WriteNPY(w, t) }

// WriteNPZ writes arrays as numpy.savez does. The same arrays always give the same bytes.
func WriteNPZ(w io.Writer, arrays map[string]*tensor.Dense) error { return array.WriteNPZ(w, arrays) }
