package safefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestClaim(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model")
	for range 2 {
		release, err := Claim(path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Claim(path); !errors.Is(err, ErrClaimed) {
			t.Errorf("a second claim gives %v", err)
		}
		release()
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestNoDeviceIsTheConsoleOnWindows(t *testing.T) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	info, err := null.Stat()
	if err != nil {
		t.Fatal(err)
	}
	// Here the device really is standard output, which is how any device looks there.
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = null
	if streamOf(info, "windows") != nil || streamOf(info, "linux") != null {
		t.Error("want a device to be taken for standard output everywhere but on Windows")
	}
	if IsFile(os.DevNull) || IsFile(Standard) || !IsFile("new") {
		t.Error("want only a regular file to be a file")
	}
}
