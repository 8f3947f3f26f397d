//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "events_amd64.h"

#define UINT32 3
#define FLOAT32 9
#define SUB 9
#define DIV 11

#define UNORDERED $3
#define EQUAL_OR_UNORDERED $8
#define NEAREST $8
#define DOWN $9

// A word below the bits of 2^52, which are in Y1, makes that number plus the word.
#define FROM_UNSIGNED(at) \
	VPMOVZXDQ (4*at)(SI)(AX*4), Y0 \
	VPOR      Y1, Y0, Y0           \
	VSUBPD    Y1, Y0, Y0

#define FROM_SIGNED(at) VCVTDQ2PD (4*at)(SI)(AX*4), Y0
#define FROM_FLOAT(at) VCVTPS2PD (4*at)(SI)(AX*4), Y0
#define STORE(at) VMOVUPD Y0, (8*at)(DI)(AX*8)

// Each turn takes a cache line, and asks for the one that the next vector will need.
#define WIDEN(loop, convert) \
loop:                                       \
	PREFETCHT0 (4*const_Events)(SI)(AX*4)   \
	convert(0); STORE(0)                    \
	convert(4); STORE(4)                    \
	convert(8); STORE(8)                    \
	convert(12); STORE(12)                  \
	NEXT(16, loop)                          \
	DONE

// func widenAVX2(out *float64, stored *byte, kind dtype.Type)
TEXT ·widenAVX2(SB), NOSPLIT, $0-17
	MOVQ out+0(FP), DI
	MOVQ stored+8(FP), SI
	XORQ AX, AX
	CMPB kind+16(FP), $FLOAT32
	JEQ  floats
	CMPB kind+16(FP), $UINT32
	JNE  signed

	MOVQ         $0x4330000000000000, BX
	VMOVQ        BX, X1
	VPBROADCASTQ X1, Y1
	WIDEN(unsigned, FROM_UNSIGNED)
	WIDEN(signed, FROM_SIGNED)
	WIDEN(floats, FROM_FLOAT)

// func floorAVX2(values *float64)
TEXT ·floorAVX2(SB), NOSPLIT, $0-8
	MOVQ values+0(FP), DI
	XORQ AX, AX

loop:
	VROUNDPD DOWN, (DI)(AX*8), Y0
	VMOVUPD  Y0, (DI)(AX*8)
	NEXT(4, loop)
	DONE

#define OPERANDS \
	VMOVUPD (SI)(AX*8), Y0 \
	VMOVUPD (DX), Y1       \
	ADDQ    CX, DX

#define ARITHMETIC(loop, instruction) \
loop:                          \
	OPERANDS                   \
	instruction Y1, Y0, Y0     \
	VMOVUPD     Y0, (DI)(AX*8) \
	NEXT(4, loop)              \
	DONE

// func combineAVX2(out, x, y *float64, yStep int, op expr.Op)
TEXT ·combineAVX2(SB), NOSPLIT, $0-36
	MOVQ out+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ y+16(FP), DX
	MOVQ yStep+24(FP), CX
	XORQ AX, AX
	CMPL op+32(FP), $SUB
	JLT  add
	JEQ  subtract
	CMPL op+32(FP), $DIV
	JLT  multiply
	JEQ  divide
	VXORPD Y4, Y4, Y4

remainder:
	OPERANDS
	VDIVPD       Y1, Y0, Y2
	VROUNDPD     DOWN, Y2, Y2
	VFNMADD231PD Y1, Y2, Y0
	VMULPD       Y1, Y0, Y2
	VCMPPD       LESS, Y4, Y2, Y2
	VADDPD       Y1, Y0, Y3
	VBLENDVPD    Y2, Y3, Y0, Y0
	VMOVUPD      Y0, (DI)(AX*8)
	NEXT(4, remainder)
	DONE

	ARITHMETIC(add, VADDPD)
	ARITHMETIC(subtract, VSUBPD)
	ARITHMETIC(multiply, VMULPD)
	ARITHMETIC(divide, VDIVPD)

// func requireAVX2(place *int32, x *float64, rejected int32)
TEXT ·requireAVX2(SB), NOSPLIT, $0-20
	MOVQ         place+0(FP), DI
	MOVQ         x+8(FP), SI
	VBROADCASTSS rejected+16(FP), X3
	VXORPD       Y4, Y4, Y4
	XORQ         AX, AX

loop:
	VCMPPD       EQUAL_OR_UNORDERED, (SI)(AX*8), Y4, Y0
	VEXTRACTF128 $1, Y0, X1
	VPACKSSDW    X1, X0, X0
	VMOVDQU      (DI)(AX*4), X2
	VPANDN       X0, X2, X0     // has the sign set where the test fails and no earlier one did
	VBLENDVPS    X0, X3, X2, X2
	VMOVDQU      X2, (DI)(AX*4)
	NEXT(4, loop)
	DONE

#define AXIS \
	VBROADCASTSD axis_lo(DX), Y5        \
	VBROADCASTSD axis_hi(DX), Y6        \
	VBROADCASTSD axis_one(DX), Y9       \
	VBROADCASTSD axis_missing(DX), Y11  \
	VBROADCASTSD axis_below(DX), Y12    \
	VBROADCASTSD axis_above(DX), Y13    \
	VPBROADCASTD axis_bins(DX), Y14     \
	XORQ         AX, AX

// The edge nearest to x is its bin's lower or upper one. It is computed just as it was for the table, which is faster
// than gathering it.
#define NEAREST_EDGE(x, bin) \
	VSUBPD   Y5, x, bin   \
	VMULPD   Y8, bin, bin \
	VROUNDPD NEAREST, bin, bin

#define BIN_AT_EDGE(x, bin) \
	VMULPD Y7, bin, Y2     \
	VADDPD Y5, Y2, Y2      \
	VCMPPD LESS, Y2, x, Y2 \
	VANDPD Y9, Y2, Y2      \
	VSUBPD Y2, bin, bin

// This takes the values in Y0 and their bins in Y1, which mean nothing outside the range.
#define PLACE \
	VCMPPD      LESS, Y5, Y0, Y2      \
	VBLENDVPD   Y2, Y12, Y1, Y1       \
	VCMPPD      AT_LEAST, Y6, Y0, Y2  \
	VBLENDVPD   Y2, Y13, Y1, Y1       \
	VCMPPD      UNORDERED, Y0, Y0, Y2 \
	VBLENDVPD   Y2, Y11, Y1, Y1       \
	VCVTTPD2DQY Y1, X1                \
	VMOVDQU     (DI)(AX*4), X2        \
	VPMULLD     X14, X2, X3           \
	VPADDD      X1, X3, X3            \
	VBLENDVPS   X1, X1, X3, X3        \
	VBLENDVPS   X2, X2, X3, X3        \
	VMOVDQU     X3, (DI)(AX*4)

// A shorter loop runs until the first value outside the range.
//
// func locateLinearAVX2(place *int32, x *float64, along *axis)
TEXT ·locateLinearAVX2(SB), NOSPLIT, $0-24
	MOVQ         place+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         along+16(FP), DX
	AXIS
	VBROADCASTSD axis_width(DX), Y7
	VDIVPD       Y7, Y9, Y8
	VBROADCASTSD axis_last(DX), Y10
	VCVTTPD2DQY  Y10, X15
	VPBROADCASTD X15, Y15
	CMPB         axis_regular(DX), $0
	JEQ          anywhere

inside:
	VMOVUPD     (SI)(AX*8), Y0
	VMOVUPD     32(SI)(AX*8), Y4
	NEAREST_EDGE(Y0, Y1)
	NEAREST_EDGE(Y4, Y3)
	BIN_AT_EDGE(Y0, Y1)
	BIN_AT_EDGE(Y4, Y3)
	VCVTTPD2DQY Y1, X1
	VCVTTPD2DQY Y3, X3
	VINSERTI128 $1, X3, Y1, Y1
	VPMAXUD     Y15, Y1, Y2     // what is negative or NaN is huge here
	VPXOR       Y15, Y2, Y2
	VPTEST      Y2, Y2
	JNE         anywhere
	VMOVDQU     (DI)(AX*4), Y2
	VPMULLD     Y14, Y2, Y3
	VPADDD      Y1, Y3, Y3
	VBLENDVPS   Y2, Y2, Y3, Y3
	VMOVDQU     Y3, (DI)(AX*4)
	NEXT(8, inside)
	DONE

anywhere:
	VMOVUPD (SI)(AX*8), Y0
	NEAREST_EDGE(Y0, Y1)
	VMINPD  Y10, Y1, Y1
	BIN_AT_EDGE(Y0, Y1)
	PLACE
	NEXT(4, anywhere)
	DONE

// func locateGuidedAVX2(place *int32, x *float64, along *axis, edges, cells *float64)
TEXT ·locateGuidedAVX2(SB), NOSPLIT, $0-40
	MOVQ         place+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         along+16(FP), DX
	AXIS
	MOVQ         edges+24(FP), R8
	MOVQ         cells+32(FP), R9
	VBROADCASTSD axis_offset(DX), Y7
	VMOVQ        axis_shift(DX), X8

loop:
	VMOVUPD     (SI)(AX*8), Y0
	VMAXPD      Y5, Y0, Y3        // which also replaces NaN
	VMINPD      Y6, Y3, Y3
	VSUBPD      Y5, Y3, Y3
	VADDPD      Y7, Y3, Y3
	VPSUBQ      Y7, Y3, Y3
	VPSRLQ      X8, Y3, Y3
	VPCMPEQD    Y2, Y2, Y2
	VXORPD      Y1, Y1, Y1
	VGATHERQPD  Y2, (R9)(Y3*8), Y1
	VCVTTPD2DQY Y1, X3
	VPCMPEQD    Y2, Y2, Y2
	VXORPD      Y4, Y4, Y4
	VGATHERDPD  Y2, 8(R8)(X3*8), Y4
	VCMPPD      AT_LEAST, Y4, Y0, Y2
	VANDPD      Y9, Y2, Y2
	VADDPD      Y2, Y1, Y1
	PLACE
	NEXT(4, loop)
	DONE

// func verdictsAVX2(verdicts *byte, place *int32)
TEXT ·verdictsAVX2(SB), NOSPLIT, $0-16
	MOVQ  verdicts+0(FP), DI
	MOVQ  place+8(FP), SI
	VPXOR X4, X4, X4
	XORQ  AX, AX

loop:
	// Packing saturates, so that a negated bin becomes 0.
	VPSUBD    (SI)(AX*4), X4, X0
	VPSUBD    16(SI)(AX*4), X4, X1
	VPSUBD    32(SI)(AX*4), X4, X2
	VPSUBD    48(SI)(AX*4), X4, X3
	VPACKSSDW X1, X0, X0
	VPACKSSDW X3, X2, X2
	VPACKUSWB X2, X0, X0
	VMOVDQU   X0, (DI)(AX*1)
	NEXT(16, loop)
	DONE

// Eight bins are loaded before any count is stored, so that no load waits for a store.
#define EIGHT_BINS \
	MOVLQSX (SI)(AX*4), BX    \
	MOVLQSX 4(SI)(AX*4), CX   \
	MOVLQSX 8(SI)(AX*4), R8   \
	MOVLQSX 12(SI)(AX*4), R9  \
	MOVLQSX 16(SI)(AX*4), R10 \
	MOVLQSX 20(SI)(AX*4), R11 \
	MOVLQSX 24(SI)(AX*4), R12 \
	MOVLQSX 28(SI)(AX*4), R13

// func countFewBins(counts *uint32, place *int32)
TEXT ·countFewBins(SB), NOSPLIT, $0-16
	MOVQ counts+0(FP), DI
	MOVQ place+8(FP), SI
	XORQ AX, AX

count:
	EIGHT_BINS
	ADDL $1, (DI)(BX*4)
	ADDL $1, (DI)(CX*4)
	ADDL $1, (DI)(R8*4)
	ADDL $1, (DI)(R9*4)
	ADDL $1, (DI)(R10*4)
	ADDL $1, (DI)(R11*4)
	ADDL $1, (DI)(R12*4)
	ADDL $1, (DI)(R13*4)
	NEXT(8, count)
	RET

#define INCREMENT(bin, wrapped, next) \
	INCW (DI)(bin*2) \
	JEQ  wrapped     \
next:

#define CARRY(bin, wrapped, next) \
wrapped:                       \
	TESTQ bin, bin             \
	JMI   4(PC)                \
	LOCK                       \
	ADDQ  $0x10000, (DX)(bin*8) \
	JMP   next                 \
	NEGQ  bin                  \
	ADDQ  $0x10000, (R14)(bin*8) \
	JMP   next

// The processor overlaps the misses by itself: fetching counts ahead is slower.
//
// func countBins(counts *uint16, shared, rejected *int64, place *int32)
TEXT ·countBins(SB), NOSPLIT, $0-32
	MOVQ counts+0(FP), DI
	MOVQ shared+8(FP), DX
	MOVQ rejected+16(FP), R14
	MOVQ place+24(FP), SI
	XORQ AX, AX

count:
	EIGHT_BINS
	INCREMENT(BX, wrapped0, next0)
	INCREMENT(CX, wrapped1, next1)
	INCREMENT(R8, wrapped2, next2)
	INCREMENT(R9, wrapped3, next3)
	INCREMENT(R10, wrapped4, next4)
	INCREMENT(R11, wrapped5, next5)
	INCREMENT(R12, wrapped6, next6)
	INCREMENT(R13, wrapped7, next7)
	NEXT(8, count)
	RET

	CARRY(BX, wrapped0, next0)
	CARRY(CX, wrapped1, next1)
	CARRY(R8, wrapped2, next2)
	CARRY(R9, wrapped3, next3)
	CARRY(R10, wrapped4, next4)
	CARRY(R11, wrapped5, next5)
	CARRY(R12, wrapped6, next6)
	CARRY(R13, wrapped7, next7)
