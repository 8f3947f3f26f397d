package main

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// console is standard output or error. On a terminal it can keep a status line below whatever is written.
type console struct {
	file     io.Writer
	terminal bool
	colour   bool
	width    func() int

	mu     sync.Mutex
	status string
}

func newConsole(file *os.File) *console {
	fd := int(file.Fd())
	terminal := term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
	return &console{file: file, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", width: func() int {
		if width, _, err := term.GetSize(fd); err == nil && width > 0 {
			return width
		}
		return 80
	}}
}

// Write takes whole lines.
func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.file.Write(text)
	}
	_, err := io.WriteString(c.file, eraseLine+string(text)+c.status)
	return len(text), err
}

// show replaces the status line, or with "" removes it.
func (c *console) show(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if status != c.status {
		c.status = status
		_, _ = io.WriteString(c.file, eraseLine+status) // a run goes on without its progress bar
	}
}

// abandon leaves the terminal fit for the shell's prompt, without waiting for a write that is stuck.
func (c *console) abandon() {
	if c.mu.TryLock() && c.status != "" {
		_, _ = io.WriteString(c.file, eraseLine) // the process is ending
	}
}
