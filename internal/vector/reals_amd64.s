//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

// Every loop here takes the values at DI four at a time. CX counts them, up to DX.
#define VALUES \
	MOVQ values_base+0(FP), DI \
	MOVQ values_len+8(FP), DX  \
	XORL CX, CX

#define NEXT(label) \
	ADDQ $4, CX \
	CMPQ CX, DX \
	JCS  label

#define INFINITY 0x7ff0000000000000

#define STORE_WIDE(label) \
	VMOVUPD Y0, (DI)(CX*8) \
	NEXT(label)            \
	JMP     done

#define WIDEN_SIGNED(label, WIDEN, size) \
label: \
	WIDEN     (SI)(CX*size), X0 \
	VCVTDQ2PD X0, Y0            \
	STORE_WIDE(label)

// func widen(values []float64, element dtype.Type, stored *byte)
TEXT ·widen(SB), NOSPLIT, $0-40
	VALUES
	MOVB element+24(FP), BX
	MOVQ stored+32(FP), SI
	SPLAT(0x4330000000000000, X8, Y8) // 2⁵², whose last bit is worth 1
	CMPB BX, $const_isUint32
	JEQ  uint32
	CMPB BX, $const_isFloat32
	JEQ  float32
	CMPB BX, $const_isFloat64
	JEQ  float64
	EACH_INTEGER(WIDEN_SIGNED)

uint32:
	VPMOVZXDQ (SI)(CX*4), Y0
	VPOR      Y8, Y0, Y0
	VSUBPD    Y8, Y0, Y0
	STORE_WIDE(uint32)

float32:
	VCVTPS2PD (SI)(CX*4), Y0
	STORE_WIDE(float32)

float64:
	VMOVUPD (SI)(CX*8), Y0
	STORE_WIDE(float64)

done:
	VZEROUPPER
	RET

// func correct(values []float64, variances *float64, c *corrections)
//
// Y0 holds the values, Y3 their variances, and Y1 the lanes that are usable.
TEXT ·correct(SB), NOSPLIT, $0-40
	VALUES
	MOVQ         variances+24(FP), SI
	MOVQ         c+32(FP), BX
	MOVQ         corrections_mask(BX), R8
	MOVQ         corrections_dark(BX), R9
	MOVQ         corrections_flat(BX), R10
	MOVQ         corrections_variances(BX), R11
	MOVQ         R8, R12
	ORQ          R9, R12
	ORQ          R10, R12
	ORQ          R11, R12
	REAL_RULE(BX, Y8, Y9, Y10)
	VBROADCASTSD corrections_floor(BX), Y11
	SPLAT(INFINITY, X12, Y12)
	SPLAT(0x7fffffffffffffff, X13, Y13)
	VPXOR        X14, X14, X14

four:
	VMOVUPD (DI)(CX*8), Y0
	REALS_INSIDE(Y0, Y8, Y9, Y10, Y1)
	VMAXPD  Y11, Y0, Y3
	TESTQ   R12, R12
	JNE     variances

store:
	VANDPD    Y13, Y0, Y2
	VCMPPD    $BELOW, Y12, Y2, Y2
	VANDPD    Y2, Y1, Y1
	VBLENDVPD Y1, Y0, Y13, Y0
	VMOVUPD   Y0, (DI)(CX*8)
	VMOVUPD   Y3, (SI)(CX*8)
	NEXT(four)
	VZEROUPPER
	RET

variances:
	TESTQ   R11, R11
	JEQ     mask
	VMOVUPD (R11)(CX*8), Y3

mask:
	TESTQ     R8, R8
	JEQ       dark
	VPMOVZXBQ (R8)(CX*1), Y2
	VPCMPEQQ  Y14, Y2, Y2
	VANDPD    Y2, Y1, Y1

dark:
	TESTQ     R9, R9
	JEQ       flat
	VCVTPS2PD (R9)(CX*4), Y2
	VSUBPD    Y2, Y0, Y0

flat:
	TESTQ     R10, R10
	JEQ       store
	VCVTPS2PD (R10)(CX*4), Y4
	VCMPPD    $BELOW, Y4, Y14, Y2
	VANDPD    Y2, Y1, Y1
	VCMPPD    $BELOW, Y12, Y4, Y2
	VANDPD    Y2, Y1, Y1
	VDIVPD    Y4, Y0, Y0
	VMULPD    Y4, Y4, Y4
	VDIVPD    Y4, Y3, Y3
	JMP       store

#define ADD_TO(sums, addend) \
	VADDPD  (sums)(CX*8), addend, addend \
	VMOVUPD addend, (sums)(CX*8)

// func tallyReals(values []float64, sums *float64, above float64, lanes *realLanes)
//
// A value that is left out is made NaN for the extremes, which VMINPD and VMAXPD pass over, and 0 for the sum.
TEXT ·tallyReals(SB), NOSPLIT, $0-48
	VALUES
	MOVQ         sums+24(FP), SI
	VBROADCASTSD above+32(FP), Y8
	VPXOR        X4, X4, X4
	SPLAT(INFINITY, X5, Y5)
	VSUBPD       Y5, Y4, Y6
	VPCMPEQD     Y9, Y9, Y9

four:
	VMOVUPD   (DI)(CX*8), Y0
	VCMPPD    $BELOW, Y0, Y8, Y1
	VPSUBQ    Y1, Y4, Y4
	VBLENDVPD Y1, Y0, Y9, Y2
	VMINPD    Y5, Y2, Y5
	VMAXPD    Y6, Y2, Y6
	VANDPD    Y1, Y0, Y0
	ADD_TO(SI, Y0)
	NEXT(four)
	MOVQ      lanes+40(FP), DI
	VMOVDQU   Y4, realLanes_count(DI)
	VMOVUPD   Y5, realLanes_least(DI)
	VMOVUPD   Y6, realLanes_greatest(DI)
	VZEROUPPER
	RET

// func addValid(values []float64, variances, sums, spreads, counts *float64)
TEXT ·addValid(SB), NOSPLIT, $0-56
	VALUES
	MOVQ variances+24(FP), SI
	MOVQ sums+32(FP), R8
	MOVQ spreads+40(FP), R9
	MOVQ counts+48(FP), R10
	SPLAT(0x3ff0000000000000, X8, Y8)

four:
	VMOVUPD (DI)(CX*8), Y0
	VCMPPD  $ORDERED, Y0, Y0, Y1
	VANDPD  Y1, Y0, Y0
	VANDPD  (SI)(CX*8), Y1, Y2
	VANDPD  Y8, Y1, Y1
	ADD_TO(R8, Y0)
	ADD_TO(R9, Y2)
	ADD_TO(R10, Y1)
	NEXT(four)
	VZEROUPPER
	RET

// func add(values []float64, sums *float64)
TEXT ·add(SB), NOSPLIT, $0-32
	VALUES
	MOVQ sums+24(FP), SI

four:
	VMOVUPD (DI)(CX*8), Y0
	ADD_TO(SI, Y0)
	NEXT(four)
	VZEROUPPER
	RET

// func skipReals(values []float64, threshold float64) int
TEXT ·skipReals(SB), NOSPLIT, $0-40
	VALUES
	VBROADCASTSD threshold+24(FP), Y8

four:
	VCMPPD  $BELOW, (DI)(CX*8), Y8, Y0
	VTESTPD Y0, Y0
	JNE     done
	NEXT(four)

done:
	MOVQ CX, ret+32(FP)
	VZEROUPPER
	RET
