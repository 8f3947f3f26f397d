package main

import (
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// repeatsLogged is how often one message is shown in an hour, unless more is asked for. A run's log.jsonl has them all.
const repeatsLogged = 10

func newLogger(screen *console, m machine) *zap.Logger {
	config := zap.NewProductionEncoderConfig()
	config.TimeKey, config.EncodeTime, config.ConsoleSeparator = "time", zapcore.RFC3339TimeEncoder, " "
	encoder := zapcore.NewJSONEncoder
	if !m.logJSON {
		encoder = zapcore.NewConsoleEncoder
	}
	if !m.logJSON && screen.terminal {
		config.EncodeTime = zapcore.TimeEncoderOfLayout(time.TimeOnly)
	}
	core := zapcore.NewCore(encoder(config), zapcore.AddSync(logLines{screen}), m.logLevel)
	if m.logLevel >= zap.WarnLevel && !m.logJSON {
		core = zapcore.NewSamplerWithOptions(core, time.Hour, repeatsLogged, 0)
	}
	return zap.New(core)
}

// logLines takes one entry in each write, and keeps it to one printable line.
type logLines struct{ screen *console }

func (l logLines) Write(entry []byte) (int, error) {
	p := l.screen.page()
	p.line("%s", strings.TrimSuffix(string(entry), "\n"))
	return len(entry), p.print()
}
