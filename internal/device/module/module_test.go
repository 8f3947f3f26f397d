package module

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func setOf(files map[string]string) Set {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return Set{Files: folder, Headers: folder}
}

func TestSourceInlinesEachHeaderOnce(t *testing.T) {
	got, err := setOf(map[string]string{
		"k.cu": "#include \"a.h\"\r\n#include \"b.h\"\r\nkernel",
		"a.h":  "#pragma once\n#include \"b.h\"\na",
		"b.h":  "#include <system>",
	}).Source("k")
	want := `#line 1 "k.cu"
#line 1 "a.h"

#line 1 "b.h"
#include <system>
#line 3 "a.h"
a
#line 2 "k.cu"
#line 3 "k.cu"
kernel
`
	if err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestCheckCurrent(t *testing.T) {
	for want, change := range map[string]map[string]string{
		"<nil>":                        {"unused.h": "anything"},
		"k.cu or a header has changed": {"a.h": "another"},
		"compiled/new.json":            {"new.cu": ""},
		"k.cu:1: open absent.h":        {"k.cu": `#include "absent.h"`},
	} {
		files := map[string]string{"k.cu": `#include "a.h"`, "a.h": "one"}
		source, _ := setOf(files).Source("k")
		files["compiled/k.json"] = fmt.Sprintf(`{"source_sha256": %q}`, Hash(source))
		for name, content := range change {
			files[name] = content
		}
		if got := fmt.Sprint(setOf(files).CheckCurrent()); !strings.Contains(got, want) {
			t.Errorf("after %v: got %s, want %s", change, got, want)
		}
	}
}
