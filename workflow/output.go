package workflow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/internal/safefile"
)

// CheckOutput makes sure, before any long work, that a file can be written, that its name ends in
// one of the extensions if any are given, and that writing it would not destroy an input.
func CheckOutput(path string, extensions []string, inputs ...string) error {
	if extensions != nil && !slices.Contains(extensions, extension(path)) {
		named := slices.DeleteFunc(slices.Clone(extensions), func(e string) bool { return e == "" })
		return errors.Errorf("cannot write %s: its name must end in %s", path, strings.Join(named, " or "))
	}
	output, err := os.Stat(path)
	if err == nil && output.Mode().IsRegular() {
		for _, name := range inputs {
			if isSameFile(name, output) {
				return errors.Errorf("cannot write %s: it is also an input", path)
			}
		}
	}
	return safefile.Check(path)
}

// isSameFile also knows an array in an archive, named as file.npz:array.
func isSameFile(name string, file os.FileInfo) bool {
	archive, _, isMember := strings.Cut(name, ".npz:")
	if isMember {
		name = archive + ".npz"
	}
	input, err := os.Stat(name)
	return err == nil && os.SameFile(input, file)
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// sibling puts a word before a path's extension.
func sibling(path, word string) string {
	return strings.TrimSuffix(path, filepath.Ext(path)) + "." + word + filepath.Ext(path)
}
