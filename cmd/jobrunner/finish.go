package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"go.uber.org/zap"

	"jobrunner/pipeline"
)

const hookFailed = "on_finish failed"

// hook is the site's command for the end of a run.
type hook struct {
	words []string // none if there is no command
	limit time.Duration
}

// environment hands the hook on to another process. Unlike a script, it leaves no trace of a secret in the output folder.
func (h hook) environment() []string {
	words, _ := json.Marshal(append([]string{}, h.words...)) // strings always can be
	return []string{envPrefix + "_ON_FINISH=" + string(words), envPrefix + "_ON_FINISH_TIMEOUT=" + h.limit.String()}
}

// announce tells the hook of a run. If that fails it is logged, and the run's status stays that of its jobs.
func (m *machine) announce(result *pipeline.Result) {
	if len(m.onFinish.words) == 0 {
		return
	}
	var said tail
	if err := m.onFinish.call(result, &said); err != nil {
		m.Log.Error(hookFailed, zap.String("program", m.onFinish.words[0]), zap.Error(err),
			zap.ByteString("output", bytes.TrimSpace(said.text)), zap.String("run", result.Name))
	}
}

// call is not cut short by a signal, since a run that was stopped is worth hearing of.
func (h hook) call(result *pipeline.Result, said *tail) error {
	summary, err := json.Marshal(result)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, h.words[0], h.words[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(summary, '\n')), said, said
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // with all that it has started
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it has left a mailer at work
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("it was stopped after %v; raise on_finish_timeout if it needs longer", h.limit)
	default:
		return err
	}
}

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 1000
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}
