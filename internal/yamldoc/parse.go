package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits that keep a wrong file or a runaway alias from exhausting memory.
const (
	maxBytes = 16 << 20
	maxNodes = 500_000
	maxDepth = 64
	// maxTextBytes is for all values together, with aliases written out.
	maxTextBytes = 4 * maxBytes
)

// ReadFile reads at most a byte more than Parse takes, in case a scan has been named by mistake.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	return data, errors.Join(err, file.Close())
}

// Parse reads one YAML document, named file in messages, whose relative paths start at dir.
// The node is nil if the text cannot be read at all.
func Parse(data []byte, file, dir string) (*Node, Problems) {
	if len(data) > maxBytes {
		return nil, Problems{{Pos{File: file}, "the file is over 16 MiB, which is too large for a pipeline"}}
	}
	if mostValues(data) > 4*maxNodes {
		return nil, Problems{{Pos{File: file}, tooMuch}}
	}
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &Node{Pos: Pos{File: file}, Dir: dir}, nil
	} else if err != nil {
		return nil, Problems{syntaxProblem(err, data, file)}
	}
	c := converter{file: file, dir: dir}
	if err := decoder.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
		c.problems.Addf(c.pos(&next), "a second document starts here; a file holds one, so remove the ---")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, Problems{syntaxProblem(err, data, file)}
	}
	root := c.convert(document.Content[0], 0)
	if c.overflow != nil {
		return nil, Problems{{c.pos(c.overflow), tooMuch + "; does an alias repeat itself?"}}
	}
	return root, c.problems
}

var tooMuch = fmt.Sprintf("too many values: the limits are %d of them, %d MiB of text and %d levels", maxNodes, maxTextBytes>>20, maxDepth)

// mostValues bounds the values in a text by the marks that can begin some, since the parser takes memory for all first.
func mostValues(data []byte) (values int) {
	for i, b := range data {
		endsWord := i+1 == len(data) || data[i+1] <= ' '
		if b == ',' || b == '[' || b == '{' || endsWord && (b == '-' || b == ':' || b == '?') {
			values += 2
		}
	}
	return values
}

type converter struct {
	file, dir        string
	nodes, textBytes int
	overflow         *yaml.Node
	problems         Problems
}

func (c *converter) pos(y *yaml.Node) Pos { return Pos{c.file, y.Line, y.Column} }

func (c *converter) convert(y *yaml.Node, depth int) *Node {
	n := &Node{Pos: c.pos(y), Dir: c.dir}
	c.nodes, c.textBytes = c.nodes+1, c.textBytes+len(y.Value)
	if c.overflow == nil && (c.nodes > maxNodes || c.textBytes > maxTextBytes || depth > maxDepth) {
		c.overflow = y
	}
	if c.overflow != nil {
		return n
	}
	if tag := y.ShortTag(); y.Kind != yaml.AliasNode && !strings.HasPrefix(tag, "!!") {
		c.problems.Addf(n.Pos, "the tag %s is not supported; quote text that starts with !", tag)
		n.Kind = Unknown
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		return c.convert(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, c.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.Kind, n.Entries = Map, c.entries(y, depth)
	default:
		n.Kind, n.Text = scalarKind(y), y.Value
	}
	return n
}

func (c *converter) entries(y *yaml.Node, depth int) []Entry {
	var entries []Entry
	var merged []*Node
	seen := map[string]Pos{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		key, value := c.convert(y.Content[i], depth+1), c.convert(y.Content[i+1], depth+1)
		first, repeated := seen[key.Text]
		switch {
		case y.Content[i].ShortTag() == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value)
		case key.Text == "":
			c.problems.Addf(key.Pos, "a key must be a name, not %s", key)
		case repeated:
			c.problems.Addf(key.Pos, "%q is given twice, first on line %d", key.Text, first.Line)
		default:
			seen[key.Text] = key.Pos
			entries = append(entries, Entry{key.Text, key.Pos, value})
		}
	}
	for _, m := range merged {
		if m.Kind != Map {
			c.problems.Addf(m.Pos, "<< merges a map, not %s", m)
		}
		for _, e := range m.Entries {
			if _, own := seen[e.Key]; !own {
				seen[e.Key] = e.Pos
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func scalarKind(y *yaml.Node) Kind {
	switch y.ShortTag() {
	case "!!null":
		return Null
	case "!!bool":
		return Bool
	case "!!int", "!!float":
		return Number
	}
	return Text
}

// KindOf is the kind of text that comes from outside YAML: a bool or number if it reads as one, else text.
func KindOf(text string) Kind {
	if kind := scalarKind(&yaml.Node{Kind: yaml.ScalarNode, Value: text}); kind != Null {
		return kind
	}
	return Text
}

var errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// slips are common causes of syntax errors, of which the parser's own words give no idea.
var slips = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^ *\t`), "YAML is indented with spaces, and this line has a tab"},
	{regexp.MustCompile(`^[^#"']*([-:] +|[\[,] *)\*[*./_?]`), `put quotes round a pattern that starts with *, as in "*.h5"`},
	{regexp.MustCompile(`^[^#"'$]*[\[{][^"']*\$\{`), `inside [ ] or { }, put quotes round a variable, as in ["${low}", 5]`},
	{regexp.MustCompile(`"[A-Za-z]:\\[^\\]`), "a backslash inside double quotes starts an escape; use / or single quotes"},
	{regexp.MustCompile(`^ *[-\w]*:? *\x{a0}`), "this line has a no-break space, as text copied from a web page may; type plain spaces"},
	{regexp.MustCompile("^ *```"), "this line is the fence of a Markdown block; delete it"},
	{regexp.MustCompile(`^ *[–—•]`), "an item of a list starts with a plain -, which a word processor has replaced here"},
	{regexp.MustCompile(`^[ -]*\w+:[^\s/\\][^:]*$`), "put a space after the colon"},
}

func syntaxProblem(err error, data []byte, file string) Problem {
	p := Problem{Pos{File: file}, "not valid YAML: " + errorLine.ReplaceAllString(err.Error(), "")}
	if m := errorLine.FindStringSubmatch(err.Error()); m != nil {
		p.Pos.Line, _ = strconv.Atoi(m[1])
	}
	// The parser may name the line on which the enclosing value began, or the one on which it gave up,
	// so the cause can lie just below or above.
	lines := strings.Split(string(data), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) }); i >= 0 && strings.Contains(p.Message, "UTF-8") {
		return Problem{Pos{File: file, Line: i + 1}, "this line is not UTF-8 text; save the file as UTF-8"}
	}
	for i := max(p.Pos.Line-2, 0); i < min(p.Pos.Line+2, len(lines)); i++ {
		for _, slip := range slips {
			if slip.line.MatchString(lines[i]) {
				return Problem{Pos{File: file, Line: i + 1}, p.Message + "; " + slip.advice}
			}
		}
	}
	return p
}
