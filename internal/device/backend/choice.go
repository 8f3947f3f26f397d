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
	Cards []int  // as the driver numbers those that it shows; the first if there are none
	All   bool
}

var choicePattern = regexp.MustCompile(`^(?:auto|cpu|(?:cuda|hip)(?::(?:all|\d{1,4}(?:,\d{1,4}){0,63}))?)$`)

// Parse reads auto, cpu, or cuda or hip with :all or a list of numbers. Both cuda:0,2 and cuda:0,cuda:2 are lists.
func Parse(text string) (Choice, error) {
	kind, which, numbered := strings.Cut(strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), ",")), ":")
	which = strings.ReplaceAll(which, ","+kind+":", ",")
	clean := kind
	if numbered {
		clean += ":" + which
	}
	if !choicePattern.MatchString(clean) {
		return Choice{}, fmt.Errorf("unknown device %q; use auto, cpu, cuda, cuda:N, a list such as cuda:0,2, cuda:all, or the same with hip", text)
	}
	choice := Choice{Kind: kind, All: which == "all"}
	for word := range strings.SplitSeq(which, ",") {
		if index, err := strconv.Atoi(word); err == nil {
			choice.Cards = append(choice.Cards, index)
		}
	}
	return choice, nil
}

// indices are the chosen cards of a driver that shows this many.
func (c Choice) indices(shown int) (indices []int) {
	switch {
	case c.Cards != nil:
		return c.Cards
	case !c.All:
		return []int{0}
	}
	for i := range shown {
		indices = append(indices, i)
	}
	return indices
}
