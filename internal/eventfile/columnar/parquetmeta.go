package columnar

import (
	"encoding/base64"
	"math"
	"strings"

	"github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/file"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/parquetfile"
)

const maxDecimalBytes = 32

func describeLeaf(leaf *schema.Column) field {
	numbers := parquetfile.LeafOf(leaf)
	described := field{name: leaf.Path(), stored: numbers.Type, perSecond: numbers.PerSecond}
	switch logical := leaf.LogicalType().(type) {
	case schema.StringLogicalType:
		described.kind = "text"
	case schema.NoLogicalType:
		described.kind = leaf.PhysicalType().String()
	case *schema.DecimalLogicalType:
		described.kind, described.onRequest = "decimals", true
		described.stored, described.perOne = numbers.Physical, math.Pow10(int(logical.Scale()))
		if leaf.PhysicalType() == parquet.Types.FixedLenByteArray && leaf.TypeLength() <= maxDecimalBytes {
			described.stored = dtype.Float64
		}
	default:
		described.kind = strings.ToLower(logical.String())
	}
	return described
}

// parquetUnits come from the Arrow schema that many writers store beside Parquet's own.
func parquetUnits(f *file.Reader) map[string]string {
	units := map[string]string{}
	if encoded := f.MetaData().KeyValueMetadata().FindValue("ARROW:schema"); encoded != nil {
		if stream, err := base64.StdEncoding.DecodeString(*encoded); err == nil && len(stream) > 0 {
			room := len(stream)
			addUnits(units, "", message(stream).children(schemaFields), &room)
		}
	}
	return units
}

var tickUnits = map[float64]string{1: "s", 1e3: "ms", 1e6: "us", 1e9: "ns"}

// addUnits goes by path. Parquet has no durations, so they are plain integers whose tick only Arrow's schema knows.
func addUnits(units map[string]string, parent string, fields []*object, room *int) {
	for _, f := range fields {
		described := describe(f)
		if *room -= 1 + len(parent)/64; *room < 0 {
			panic("its Arrow schema has no end")
		}
		switch path := parent + described.name; f.GetByteSlot(slot(fieldKind), 0) {
		case kindStruct:
			addUnits(units, path+".", f.children(fieldChildren), room)
		case kindDuration:
			units[path] = tickUnits[described.perSecond]
		default:
			units[path] = described.unit
		}
	}
}

func mayHaveNulls(f *file.Reader, leaf int) bool {
	for _, group := range f.MetaData().RowGroups {
		statistics := group.Columns[leaf].GetMetaData().GetStatistics()
		if group.NumRows > 0 && (statistics == nil || !statistics.IsSetNullCount() || statistics.GetNullCount() != 0) {
			return true
		}
	}
	return false
}
