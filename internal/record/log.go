package record

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// JobEnded starts the log's message about a job that has ended. Its status follows.
const JobEnded = "job "

// ReadEnded finds in a run's log the jobs that have ended so far, for a run that is still going or was killed.
func ReadEnded(dir string) (jobs []Job, err error) {
	log, err := os.ReadFile(filepath.Join(dir, LogFile))
	for line := range strings.Lines(string(log)) {
		var entry struct {
			Job
			Message string `json:"msg"`
		}
		if json.Unmarshal([]byte(line), &entry) != nil {
			continue // the last line may be torn
		}
		status, about := strings.CutPrefix(entry.Message, JobEnded)
		if entry.Status = Status(status); about && (entry.Status == Done || entry.Status == Failed || entry.Status == Incomplete) {
			entry.Expected = entry.Used + entry.Rejected
			jobs = append(jobs, entry.Job)
		}
	}
	return jobs, err
}

// Printable spells control characters as JSON does, so that it also serves for JSON.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
