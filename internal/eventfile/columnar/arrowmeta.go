package columnar

import (
	"bytes"
	"math"

	flatbuffers "github.com/google/flatbuffers/go"

	"jobrunner/internal/dtype"
	"jobrunner/internal/table/rows"
)

// Arrow's library can only read a batch whole, and a file is often one batch. So its metadata are read here.
// These are the positions of members in the FlatBuffers tables of File.fbs, Schema.fbs and Message.fbs.
const (
	footerSchema, footerBatches                                                  = 1, 3
	schemaEndianness, schemaFields                                               = 0, 1
	fieldName, fieldKind, fieldType, fieldDictionary, fieldChildren, fieldLabels = 0, 2, 3, 4, 5, 6
	messageHeader                                                                = 2
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic       = 0, 1, 2, 3, 4
)

// The kinds of type that need more than a count of their buffers.
const (
	kindInt        = 2
	kindFloat      = 3
	kindBool       = 6
	kindTime       = 9
	kindTimestamp  = 10
	kindStruct     = 13
	kindUnion      = 14
	kindDuration   = 18
	kindBinaryView = 23
	kindStringView = 24
)

// kindNames has the usual types that are not plain numbers.
var kindNames = map[byte]string{
	kindFloat: "float16", 5: "text", 7: "decimals", 8: "dates", kindTime: "times of day", 12: "lists", kindStruct: "structures",
	16: "lists", 20: "text", 21: "lists", kindStringView: "text",
}

// buffersOfKind is the number of buffers of each member of the union Type, without variadic ones and a dense union's offsets.
var buffersOfKind = [...]int{1: 0, 2, 2, 3, 3, 2, 2, 2, 2, 2, 2, 2, 1, 1, 2, 1, 2, 2, 3, 3, 2, 0, 2, 2, 3, 3}

// object is a FlatBuffers table. Its methods panic on damage.
type object struct{ flatbuffers.Table }

func rootObject(buffer []byte) *object {
	return &object{flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}}
}

// message gives the header of one. Since Arrow 0.15 a marker comes before its length.
func message(buffer []byte) *object {
	return rootObject(bytes.TrimPrefix(buffer, []byte("\xff\xff\xff\xff"))[4:]).child(messageHeader)
}

func slot(member int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*member) }

func (o *object) at(member int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(o.Offset(slot(member)))
}

func (o *object) follow(from flatbuffers.UOffsetT) *object {
	return &object{flatbuffers.Table{Bytes: o.Bytes, Pos: o.Indirect(from)}}
}

// child is nil if the member is absent.
func (o *object) child(member int) *object {
	if o.at(member) == 0 {
		return nil
	}
	return o.follow(o.Pos + o.at(member))
}

func (o *object) text(member int) string {
	if o.at(member) == 0 {
		return ""
	}
	return string(o.ByteVector(o.Pos + o.at(member)))
}

// vector gives where each element is, after checking that the buffer holds them all.
func (o *object) vector(member, size int) (elements []flatbuffers.UOffsetT) {
	if o.at(member) == 0 {
		return nil
	}
	start, count := int(o.Vector(o.at(member))), o.VectorLen(o.at(member))
	for i := range len(o.Bytes[start:start+count*size]) / size {
		elements = append(elements, flatbuffers.UOffsetT(start+i*size))
	}
	return elements
}

func (o *object) children(member int) (children []*object) {
	for _, at := range o.vector(member, flatbuffers.SizeUOffsetT) {
		children = append(children, o.follow(at))
	}
	return children
}

// pairs reads the first and last int64 of each of a vector's structs.
func (o *object) pairs(member, size int) (pairs [][2]int64) {
	for _, at := range o.vector(member, size) {
		pairs = append(pairs, [2]int64{o.GetInt64(at), o.GetInt64(at + flatbuffers.UOffsetT(size) - 8)})
	}
	return pairs
}

// describe gives no type for a field that is not plain numbers.
func describe(f *object) field {
	described := field{name: f.text(fieldName), kind: kindNames[f.GetByteSlot(slot(fieldKind), 0)]}
	for _, label := range f.children(fieldLabels) {
		if label.text(0) == rows.UnitKey {
			described.unit = label.text(1)
		}
	}
	if f.child(fieldDictionary) != nil {
		described.kind = "categories"
		return described
	}
	switch kind, t := f.GetByteSlot(slot(fieldKind), 0), f.child(fieldType); kind {
	case kindInt:
		described.stored = dtype.Integer(int(t.GetInt32Slot(slot(0), 0)), t.GetBoolSlot(slot(1), false))
	case kindFloat:
		described.stored = [...]dtype.Type{dtype.Invalid, dtype.Float32, dtype.Float64}[t.GetInt16Slot(slot(0), 0)]
	case kindBool:
		described.stored = dtype.Uint8
	case kindTimestamp:
		described.stored, described.perSecond = dtype.Int64, math.Pow10(3*int(t.GetInt16Slot(slot(0), 0)))
	case kindTime:
		described.stored, described.onRequest = dtype.Integer(int(t.GetInt32Slot(slot(1), 32)), true), true
		described.perSecond = math.Pow10(3 * int(t.GetInt16Slot(slot(0), 1)))
	case kindDuration:
		described.stored, described.perSecond = dtype.Int64, math.Pow10(3*int(t.GetInt16Slot(slot(0), 1)))
	}
	return described
}

// tally counts what the fields so far take in each batch: nodes, buffers, and sets of variadic buffers.
type tally struct{ nodes, buffers, views int }

func (t *tally) add(f *object, depth int) {
	if t.nodes++; t.nodes > len(f.Bytes) || depth > 64 {
		panic("its schema has no end")
	}
	if f.child(fieldDictionary) != nil {
		t.buffers += 2
		return
	}
	kind := f.GetByteSlot(slot(fieldKind), 0)
	t.buffers += buffersOfKind[kind]
	switch kind {
	case kindUnion:
		t.buffers += int(f.child(fieldType).GetInt16Slot(slot(0), 0)) // its mode is 1 if it is dense
	case kindBinaryView, kindStringView:
		t.views++
	}
	for _, child := range f.children(fieldChildren) {
		t.add(child, depth+1)
	}
}
