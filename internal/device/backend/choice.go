package backend

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Choice is a value of --device.
type Choice struct {
	Kind  string // auto, cpu, cuda or hip
	Index int
	All   bool
}

var choicePattern = regexp.MustCompile(`^(?:auto|cpu|(?:cuda|hip)(?::(?:all|\d{1,4}))?)$`)

// Parse reads auto, cpu, cuda[:N|:all] or hip[:N|:all].
func Parse(text string) (Choice, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	if !choicePattern.MatchString(clean) {
		return Choice{}, fmt.Errorf("unknown device %q; use auto, cpu, cuda, cuda:N, cuda:all, hip, hip:N or hip:all", text)
	}
	kind, which, _ := strings.Cut(clean, ":")
	index, _ := strconv.Atoi(which) // 0 unless a number is given
	return Choice{Kind: kind, Index: index, All: which == "all"}, nil
}
