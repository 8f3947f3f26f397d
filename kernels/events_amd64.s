//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each function takes one whole vector of events, and counts them in AX.

#define UINT32 3
#define FLOAT32 9
#define SUB 9
#define DIV 11

#define LESS $0x11
#define AT_LEAST $0x1d
#define UNORDERED $3
#define EQUAL_OR_UNORDERED $8
#define DOWN $9

#define NEXT(count, loop) \
	ADDQ $count, AX              \
	CMPQ AX, $const_vectorEvents \
	JLT  loop

#define DONE \
	VZEROUPPER \
	RET

// func widenAVX2(out *float64, stored *byte, kind dtype.Type)
TEXT ·widenAVX2(SB), NOSPLIT, $0-17
	MOVQ out+0(FP), DI
	MOVQ stored+8(FP), SI
	XORQ AX, AX
	CMPB kind+16(FP), $FLOAT32
	JEQ  floats
	CMPB kind+16(FP), $UINT32
	JNE  signed

	// A word below the bits of 2^52 makes that number plus the word.
	MOVQ         $0x4330000000000000, BX
	VMOVQ        BX, X1
	VPBROADCASTQ X1, Y1

unsigned:
	VPMOVZXDQ (SI)(AX*4), Y0
	VPOR      Y1, Y0, Y0
	VSUBPD    Y1, Y0, Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(4, unsigned)
	DONE

signed:
	VCVTDQ2PD (SI)(AX*4), Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(4, signed)
	DONE

floats:
	VCVTPS2PD (SI)(AX*4), Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(4, floats)
	DONE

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

// The edges around a guess are computed just as they were for the table, which is faster than gathering them.
//
// func locateAVX2(place *int32, x *float64, axis *linearAxis)
TEXT ·locateAVX2(SB), NOSPLIT, $0-24
	MOVQ         place+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         axis+16(FP), DX
	VBROADCASTSD linearAxis_lo(DX), Y5
	VBROADCASTSD linearAxis_hi(DX), Y6
	VBROADCASTSD linearAxis_width(DX), Y7
	VBROADCASTSD linearAxis_perWidth(DX), Y8
	VBROADCASTSD linearAxis_one(DX), Y9
	VBROADCASTSD linearAxis_last(DX), Y10
	VBROADCASTSD linearAxis_missing(DX), Y11
	VBROADCASTSD linearAxis_below(DX), Y12
	VBROADCASTSD linearAxis_above(DX), Y13
	VPBROADCASTD linearAxis_bins(DX), X14
	XORQ         AX, AX

loop:
	// The nearest edge is either the bin's lower or its upper one.
	VMOVUPD  (SI)(AX*8), Y0
	VSUBPD   Y5, Y0, Y1
	VMULPD   Y8, Y1, Y1
	VROUNDPD $8, Y1, Y1
	VMULPD   Y7, Y1, Y2
	VADDPD   Y5, Y2, Y2
	VCMPPD   LESS, Y2, Y0, Y2
	VANDPD   Y9, Y2, Y2
	VSUBPD   Y2, Y1, Y1
	VMINPD   Y10, Y1, Y1

	VCMPPD      LESS, Y5, Y0, Y2
	VBLENDVPD   Y2, Y12, Y1, Y1
	VCMPPD      AT_LEAST, Y6, Y0, Y2
	VBLENDVPD   Y2, Y13, Y1, Y1
	VCMPPD      UNORDERED, Y0, Y0, Y2
	VBLENDVPD   Y2, Y11, Y1, Y1
	VCVTTPD2DQY Y1, X1

	VMOVDQU   (DI)(AX*4), X2
	VPMULLD   X14, X2, X3
	VPADDD    X1, X3, X3
	VBLENDVPS X1, X1, X3, X3
	VBLENDVPS X2, X2, X3, X3
	VMOVDQU   X3, (DI)(AX*4)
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
