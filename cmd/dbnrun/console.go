package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/deepbelief/deepbelief/workflow"
)

// console is what every command prints through.
type console struct {
	ctx         context.Context
	out         io.Writer
	log         *os.File
	json, quiet bool
}

// newConsole returns a console whose context carries the library's warnings and news to standard error.
func newConsole(json, quiet bool) *console {
	c := &console{out: os.Stdout, log: os.Stderr, json: json, quiet: quiet}
	warned := map[string]bool{} // a file that is asked about twice gives its warnings once
	c.ctx = workflow.WithListener(context.Background(), workflow.Listener{
		Inform: func(text string) { c.note("%s", text) },
		Warn: func(text string) {
			if !warned[text] {
				warned[text] = true
				c.say("%s", text)
			}
		},
	})
	return c
}

// note prints progress.
func (c *console) note(format string, args ...any) {
	if !c.quiet {
		c.say(format, args...)
	}
}

// say prints to standard error even with --quiet.
func (c *console) say(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(c.log, printable(strings.TrimSuffix(line, "\n")))
	}
}

// printable keeps users' text from breaking a line or steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
