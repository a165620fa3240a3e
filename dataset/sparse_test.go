package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"
)

// sparseFile is what scipy.sparse.save_npz writes, with the values 5, 6 and 7.
func sparseFile(layout string, rows, columns int64, indices map[string][]int32) string {
	entries := map[string]string{
		"format": npy("|S3", "False", "", []byte(layout)),
		"shape":  npy("<i8", "False", "2,", []int64{rows, columns}),
		"data":   npy("<f4", "False", "3,", []float32{5, 6, 7}),
	}
	for name, values := range indices {
		entries[name] = npy("<i4", "False", fmt.Sprint(len(values), ","), values)
	}
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, content := range entries {
		must(must(archive.Create(name + ".npy")).Write([]byte(content)))
	}
	must(0, archive.Close())
	return b.String()
}

func TestSparse(t *testing.T) {
	type indices = map[string][]int32
	for layout, places := range map[string]indices{
		"csr": {"indptr": {0, 1, 1, 3}, "indices": {0, 0, 1}},
		"csc": {"indptr": {0, 2, 3}, "indices": {0, 2, 2}},
		"coo": {"row": {0, 2, 2}, "col": {0, 0, 1}},
	} {
		equal(t, layout, cells(table(sparseFile(layout, 3, 2, places))), []float64{5, 0, 0, 0, 6, 7})
	}
	equal(t, "repeats add up", cells(table(sparseFile("coo", 1, 2, indices{"row": {0, 0, 0}, "col": {1, 0, 1}}))), []float64{6, 12})
	for message, content := range map[string]string{
		"tocsr":         sparseFile("dia", 3, 2, nil),
		"want 0 to 1":   sparseFile("coo", 3, 2, indices{"row": {0, 2, 2}, "col": {0, 0, 2}}),
		"does not rise": sparseFile("csr", 3, 2, indices{"indptr": {0, 3, 1, 3}, "indices": {0, 0, 1}}),
		"limit":         sparseFile("coo", 1<<20, 1<<20, indices{"row": {0, 2, 2}, "col": {0, 0, 1}}),
	} {
		_, err := readAs(Reading{}, content)
		fails(t, err, message)
	}
}
