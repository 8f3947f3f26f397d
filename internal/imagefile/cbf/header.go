package cbf

import (
	"regexp"
	"strings"

	"jobrunner/internal/imagefile/raster"
)

// appendMIME adds the fields that describe a binary section. An indented line continues the one above.
func appendMIME(header raster.Header, text string) raster.Header {
	first := len(header)
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		key, value, isField := strings.Cut(trimmed, ":")
		switch {
		case trimmed == "":
		case isField:
			header = append(header, raster.Field{Key: key, Value: strings.Trim(value, "\" \t")})
		case len(header) > first && len(header[len(header)-1].Value) < raster.HeadSize:
			header[len(header)-1].Value += " " + trimmed
		}
	}
	return header
}

var cifToken = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

// cif collects the items of CIF text. Each value goes to the next name of the current item or loop.
type cif struct {
	header  raster.Header
	names   []string
	values  int
	looping bool
}

// parseCIF gives the items of CIF text, and the fields of the Pilatus header inside it.
func parseCIF(text string) raster.Header {
	c := cif{header: make(raster.Header, 0, 64)}
	var block []string // the lines of an open multi-line value
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case line[0] == ';' && block == nil:
			block = []string{}
			c.blockLine(&block, trimmed[1:])
		case line[0] == ';':
			c.value(strings.Join(block, "\n"))
			block = nil
		case block != nil:
			c.blockLine(&block, trimmed)
		default:
			c.tokens(trimmed)
		}
	}
	return c.header
}

func (c *cif) blockLine(block *[]string, line string) {
	if strings.HasPrefix(line, "#") {
		c.header = c.header.AppendPilatus(line)
	} else if line != "" {
		*block = append(*block, line)
	}
}

func (c *cif) tokens(line string) {
	if line == "" || line[0] == '#' || strings.HasPrefix(line, "data_") {
		return
	}
	for _, token := range cifToken.FindAllString(line, -1) {
		switch {
		case token[0] == '#':
			return
		case strings.EqualFold(token, "loop_"):
			c.names, c.values, c.looping = nil, 0, true
		case token[0] != '_':
			c.value(strings.Trim(token, `"'`))
		case c.looping && c.values == 0:
			c.names = append(c.names, token)
		default:
			c.names, c.values, c.looping = []string{token}, 0, false
		}
	}
}

func (c *cif) value(text string) {
	if len(c.names) > 0 && text != "" {
		c.header = append(c.header, raster.Field{Key: c.names[c.values%len(c.names)], Value: text})
	}
	c.values++
}
