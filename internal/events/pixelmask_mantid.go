package events

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

// maskElement is any element of a Mantid mask file.
type maskElement struct {
	XMLName  xml.Name
	Default  string        `xml:"default,attr"`
	Value    string        `xml:"val,attr"`
	Text     string        `xml:",chardata"`
	Children []maskElement `xml:",any"`
}

func mantidIDs(text string) ([][2]float64, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, ascii io.Reader) (io.Reader, error) { return ascii, nil }
	var root maskElement
	if err := decoder.Decode(&root); err != nil {
		return nil, fmt.Errorf("%w; save the mask again", err)
	}
	if root.Default != "" && root.Default != "use" {
		return nil, fmt.Errorf("it has default=%q; save it as a list of the detector ids to mask", root.Default)
	}
	return root.ids()
}

func (e maskElement) ids() ([][2]float64, error) {
	if name := e.XMLName.Local; name != "detector-masking" && name != "group" && name != "detids" {
		return nil, fmt.Errorf("it masks by <%s>, which needs Mantid's instrument; save it with detector ids alone", name)
	}
	ranges, err := lineIDs(e.Value + " " + e.Text)
	for i := 0; i < len(e.Children) && err == nil; i++ {
		var more [][2]float64
		more, err = e.Children[i].ids()
		ranges = append(ranges, more...)
	}
	return ranges, err
}
