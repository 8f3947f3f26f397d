//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "events_amd64.h"

#define AHEAD (8*const_Events)

#define AXIS \
	VPBROADCASTD StoredAxis_bins(DX), Y14    \
	VPBROADCASTD StoredAxis_missing(DX), Y15 \
	XORQ         AX, AX

// NARROW takes the bins in Y1. KEEP then stores them, but for the events that were rejected before.
#define NARROW \
	VMOVDQU (R8)(AX*4), Y4 \
	VPMULLD Y14, Y4, Y0    \
	VPADDD  Y0, Y1, Y1

#define KEEP \
	VBLENDVPS Y4, Y4, Y1, Y1 \
	VMOVDQU   Y1, (DI)(AX*4)

// This also takes a mask of the values inside in Y2, and the places of the others in Y3.
#define PLACE \
	NARROW                   \
	VBLENDVPS Y2, Y1, Y3, Y1 \
	KEEP

// Adding 1.5·2^52 rounds to the nearest edge, and leaves its number in the low bits. The edge is computed just as it
// was for the table, and a value below it is in the bin before.
#define FLOATS_BIN(at, bin, x, edge) \
	VCVTPS2PD   (4*at)(SI)(AX*4), x \
	VSUBPD      Y5, x, bin          \
	VFMADD213PD Y8, Y7, bin         \
	VSUBPD      Y8, bin, edge       \
	VMULPD      Y6, edge, edge      \
	VADDPD      Y5, edge, edge      \
	VCMPPD      LESS, edge, x, edge \
	VPADDD      edge, bin, bin

DATA  rounder<>(SB)/8, $0x4338000000000000
GLOBL rounder<>(SB), RODATA|NOPTR, $8

// The loops of guessed and of exact bins share their registers, and each loads its own on entry.
// CX is the patience that is left.
//
// func locateFloatsAVX2(place, before, values *int32, along *StoredAxis)
TEXT ·locateFloatsAVX2(SB), NOSPLIT, $0-32
	MOVQ place+0(FP), DI
	MOVQ before+8(FP), R8
	MOVQ values+16(FP), SI
	MOVQ along+24(FP), DX
	AXIS
	MOVQ (StoredAxis_guess+guess_patience)(DX), CX
	CMPQ CX, $0
	JEQ  unsure

resume:
	VBROADCASTSS (StoredAxis_guess+guess_scale)(DX), Y5
	VBROADCASTSS (StoredAxis_guess+guess_offset)(DX), Y6
	VPBROADCASTD (StoredAxis_guess+guess_greatest)(DX), Y7
	VPBROADCASTD (StoredAxis_guess+guess_fraction)(DX), Y8
	VPBROADCASTD (StoredAxis_guess+guess_safe)(DX), Y9
	VPBROADCASTD (StoredAxis_guess+guess_fractionBits)(DX), Y10

guessed:
	PREFETCHT0  AHEAD(SI)(AX*4)
	VMOVUPS     (SI)(AX*4), Y1
	VFMADD213PS Y6, Y5, Y1
	VCVTTPS2DQ  Y1, Y1
	VPMINUD     Y7, Y1, Y1      // what is outside or NaN gets a fraction that is not safe
	VPAND       Y8, Y1, Y2
	VPCMPGTD    Y9, Y2, Y2
	VMOVMSKPS   Y2, BX
	TESTL       BX, BX
	JNE         unsure
	VPSRLVD     Y10, Y1, Y1
	NARROW
	KEEP
	NEXT(8, guessed)
	DONE

unsure:
	DECQ         CX
	VBROADCASTSD StoredAxis_lo(DX), Y5
	VBROADCASTSD StoredAxis_width(DX), Y6
	VBROADCASTSD StoredAxis_perWidth(DX), Y7
	VBROADCASTSD rounder<>(SB), Y8
	VBROADCASTSS StoredAxis_least(DX), Y9
	VBROADCASTSS StoredAxis_above(DX), Y10
	VPCMPEQD     Y11, Y11, Y11
	VPADDD       Y14, Y11, Y11               // the last bin, whose upper edge may not be a computed one

exact:
	PREFETCHT0 AHEAD(SI)(AX*4)
	FLOATS_BIN(0, Y1, Y0, Y2)
	FLOATS_BIN(4, Y12, Y13, Y3)
	VSHUFPS    $0x88, Y12, Y1, Y1
	VPERMQ     $0xd8, Y1, Y1
	VPMINSD    Y11, Y1, Y1

	// A true comparison is -1. Only the second holds for a value below, only the first for one above, and neither for NaN.
	VMOVUPS (SI)(AX*4), Y0
	VCMPPS  AT_LEAST, Y9, Y0, Y2
	VCMPPS  LESS, Y10, Y0, Y0
	VPADDD  Y2, Y2, Y3
	VPAND   Y0, Y2, Y2
	VPADDD  Y15, Y0, Y0
	VPADDD  Y0, Y3, Y3
	PLACE
	CMPQ    CX, $0
	JGT     patient
	NEXT(8, exact)
	DONE

patient:
	NEXT(8, resume)
	DONE

// func anyTopBitAVX2(values *int32) bool
TEXT ·anyTopBitAVX2(SB), NOSPLIT, $0-9
	MOVQ  values+0(FP), SI
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

loop:
	PREFETCHT0 AHEAD(SI)(AX*4)
	VMOVDQU    (SI)(AX*4), Y1
	VPOR       32(SI)(AX*4), Y1, Y1
	VPOR       Y1, Y0, Y0
	NEXT(16, loop)
	VTESTPS    Y0, Y0
	SETNE      ret+8(FP)
	DONE

#define DIVISION(at) \
	VPBROADCASTD (at+division_shift)(DX), Y5  \
	VPBROADCASTD (at+division_factor)(DX), Y6 \
	VPBROADCASTD (at+division_by)(DX), Y7     \
	CMPL         (at+division_factor)(DX), $0

// These four take the values in Y0, and give their results in Y1.
#define SHIFT VPSRLVD Y5, Y0, Y1

#define LOW_BITS VPAND Y7, Y0, Y1

#define QUOTIENT \
	VPADDD   Y0, Y0, Y1        \
	VPSHUFD  $0xf5, Y1, Y4     \
	VPMULUDQ Y6, Y1, Y1        \
	VPMULUDQ Y6, Y4, Y4        \
	VPSHUFD  $0xf5, Y1, Y1     \
	VPBLENDD $0xaa, Y4, Y1, Y1 \
	VPSRLVD  Y5, Y1, Y1

#define REMAINDER \
	QUOTIENT           \
	VPMULLD Y7, Y1, Y1 \
	VPSUBD  Y1, Y0, Y1

#define DIVIDE_EIGHT(at, operation) \
	VMOVDQU (4*at)(SI)(AX*4), Y0 \
	operation                    \
	VMOVDQU Y1, (4*at)(DI)(AX*4)

#define DIVIDE(loop, operation) \
loop:                           \
	DIVIDE_EIGHT(0, operation)  \
	DIVIDE_EIGHT(8, operation)  \
	NEXT(16, loop)              \
	DONE

// func divideAVX2(out, values *int32, by *division)
TEXT ·divideAVX2(SB), NOSPLIT, $0-24
	MOVQ     out+0(FP), DI
	MOVQ     values+8(FP), SI
	MOVQ     by+16(FP), DX
	XORQ     AX, AX
	DIVISION(0)
	JEQ      powerOfTwo
	CMPB     division_isRemainder(DX), $0
	JNE      remainder
	DIVIDE(quotient, QUOTIENT)
	DIVIDE(remainder, REMAINDER)

powerOfTwo:
	CMPB     division_isRemainder(DX), $0
	JEQ      shift
	VPCMPEQD Y0, Y0, Y0
	VPADDD   Y0, Y7, Y7
	DIVIDE(lowBits, LOW_BITS)
	DIVIDE(shift, SHIFT)

// Y15 holds the place of a value above the range, from which that of one below is 1 up.
#define LOCATE(loop, quotient) \
loop:                       \
	VMOVDQU  (SI)(AX*4), Y0 \
	VPCMPGTD Y0, Y9, Y3     \
	VPCMPGTD Y0, Y10, Y2    \
	VPXOR    Y3, Y2, Y2     \
	VPSUBD   Y3, Y15, Y3    \
	VPSUBD   Y9, Y0, Y0     \
	quotient                \
	PLACE                   \
	NEXT(8, loop)           \
	DONE

// func locateIntegersAVX2(place, before, values *int32, along *StoredAxis)
TEXT ·locateIntegersAVX2(SB), NOSPLIT, $0-32
	MOVQ         place+0(FP), DI
	MOVQ         before+8(FP), R8
	MOVQ         values+16(FP), SI
	MOVQ         along+24(FP), DX
	AXIS
	VPCMPEQD     Y0, Y0, Y0
	VPADDD       Y0, Y15, Y15
	VPADDD       Y0, Y15, Y15
	VPBROADCASTD StoredAxis_first(DX), Y9
	VPBROADCASTD StoredAxis_end(DX), Y10
	DIVISION(StoredAxis_perBin)
	JEQ          shift
	LOCATE(quotient, QUOTIENT)
	LOCATE(shift, SHIFT)
