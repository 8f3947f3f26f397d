package parquetfile

import (
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/memory"

	"jobrunner/internal/testenv"
)

func TestImpossibleCountsInAFooterAllocateNothing(t *testing.T) {
	// The footers are in Thrift's compact form. A whole one is a version, a schema, a count of rows and the row groups.
	const version, noRows, root, column = "\x15\x02", "\x16\x00\x19\x0c\x00", "\x48\x01r\x15", "\x15\x02\x25\x00\x18\x01x\x00"
	open := func(footer string) error {
		content := Magic + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + Magic
		_, err := Open(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), memory.DefaultAllocator)
		return err
	}
	if err := open(version + "\x19\x2c" + root + "\x02\x00" + column + noRows); err != nil {
		t.Fatal(err)
	}
	defer testenv.Frugal(t, 1<<20)()
	for what, footer := range map[string]string{
		"a long schema":     version + "\x19\xfc\x80\x80\x80\x30" + column,
		"many row groups":   version + "\x39\xfc\x80\x80\x80\x30",
		"many children":     version + "\x19\x2c" + root + "\x80\x80\x80\x60\x00" + column + noRows,
		"negative children": version + "\x19\x2c" + root + "\x01\x00" + column + noRows,
	} {
		if err := open(footer); err == nil || !strings.Contains(err.Error(), "the footer at byte 4") {
			t.Errorf("%s: the error is %v", what, err)
		}
	}
}
