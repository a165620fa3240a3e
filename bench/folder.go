package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/deepbelief/deepbelief/ops"
	"github.com/deepbelief/deepbelief/workflow"
)

// folder holds the commands' files at one size. Each is made when a command first needs it.
type folder struct {
	size, dir string
	rows      int
}

func (f folder) contests() (all []contest) {
	for _, c := range commands {
		j := job{name: fmt.Sprintf("%s: `%s`", f.size, c.name())}
		j.ours = func(in inputs) (time.Duration, error) { return f.time(c, in.precision) }
		if c.peer != "" {
			j.peer = []any{"in_folder", f.dir, c.peer}
		}
		all = append(all, contest{job: j, line: c.line, dir: f.dir})
	}
	for _, name := range []string{"long.csv", "bits.csv", "pixels.npy"} {
		j := job{name: fmt.Sprintf("%s: reading %s", f.size, name), peer: []any{"in_folder", f.dir, "reading", name}}
		j.ours = func(in inputs) (time.Duration, error) { return f.time(reading(name), in.precision) }
		all = append(all, contest{job: j})
	}
	return all
}

// time makes a command's inputs, and times its library call.
func (f folder) time(c command, precision ops.Precision) (time.Duration, error) {
	for _, word := range slices.Concat(strings.Fields(c.name()), c.peerReads) {
		if err := f.provide(word, precision); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	err := c.library(call{ctx: context.Background(), dir: f.dir, precision: precision})
	return time.Since(start), err
}

// provide makes the file of that name, if it is missing and a generator or a command makes it.
func (f folder) provide(name string, precision ops.Precision) error {
	path := filepath.Join(f.dir, name)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if generate, ok := generators[name]; ok {
		var text bytes.Buffer
		generate(&text, f.rows, rand.New(rand.NewPCG(1, 2)))
		if err := os.MkdirAll(f.dir, 0o700); err != nil {
			return errors.WithStack(err)
		}
		return errors.WithStack(os.WriteFile(path, text.Bytes(), 0o600))
	}
	for _, c := range commands {
		if strings.HasSuffix(c.line, " --out "+name) {
			_, err := f.time(c, precision)
			return err
		}
	}
	return nil
}

// call is what a library call needs to do the work of a command in a folder.
type call struct {
	ctx       context.Context
	dir       string
	precision ops.Precision
}

func (c call) path(name string) string { return filepath.Join(c.dir, name) }

func (c call) data(name string) workflow.Data { return workflow.File(c.path(name)) }

func (c call) labelledPixels() workflow.Data {
	data := c.data("pixels.npy")
	data.Labels = c.path("labels.csv")
	return data
}

func (c call) fit(data workflow.Data, design workflow.Design, out string) error {
	_, err := workflow.Fit(c.ctx, data, design, workflow.Training{Out: c.path(out), Precision: &c.precision})
	return err
}
