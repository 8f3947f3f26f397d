package arrowfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Positions of members in the FlatBuffers tables of Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema   = 1
	messageHeader  = 2
	schemaFields   = 1
	schemaMetadata = 2
	fieldChildren  = 5
	fieldMetadata  = 6
)

var errSchema = errors.New("its schema is damaged")

// DecodeSchema reads the schema message that opens an Arrow stream.
func DecodeSchema(stream []byte, mem memory.Allocator) (*arrow.Schema, error) {
	const prefix = 8 // a marker and the message's length
	if len(stream) < prefix || int64(binary.LittleEndian.Uint32(stream[4:])) > int64(len(stream)) ||
		binary.LittleEndian.Uint32(stream) != 0xffffffff || !schemaIsSound(stream[prefix:], messageHeader) {
		return nil, errSchema
	}
	reader, err := ipc.NewReader(bytes.NewReader(stream), ipc.WithAllocator(mem))
	if err != nil {
		return nil, err
	}
	return reader.Schema(), nil
}

// schemaIsSound checks that a schema claims no more entries than its bytes can hold. The library allocates
// for whatever is claimed, and running out of memory is the one panic that cannot be recovered.
func schemaIsSound(buffer []byte, schemaMember int) bool {
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	at := member(root, schemaMember)
	if at == 0 {
		return false
	}
	room := len(buffer) / flatbuffers.SizeUOffsetT
	return fits(flatbuffers.Table{Bytes: buffer, Pos: root.Indirect(root.Pos + at)}, schemaFields, schemaMetadata, &room)
}

func fits(t flatbuffers.Table, children, metadata int, room *int) bool {
	if at := member(t, metadata); at != 0 {
		*room -= t.VectorLen(at)
	}
	if at := member(t, children); at != 0 {
		*room -= t.VectorLen(at)
		for i := 0; i < t.VectorLen(at) && *room >= 0; i++ {
			child := t.Indirect(t.Vector(at) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
			fits(flatbuffers.Table{Bytes: t.Bytes, Pos: child}, fieldChildren, fieldMetadata, room)
		}
	}
	return *room >= 0
}

func member(t flatbuffers.Table, position int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*position)))
}
