//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

// Registers:
//	DI   the sweep, which opens with the values    R8   the variances
//	R9   the run's bin, up to R10                  R11  the run's offset in the entries at R12
//	SI   the entry, up to DX                       AX   8 × its pixel
//	R13  bytes between terms                       BX   the bin's totals
//	R14  the patch's stored pixels
//	Y0 to Y7  the run's sums, two registers to a term
//	Y8   weight    Y9  its square    Y10  norm     Y15  2²⁹, whose last bit is worth 1/WeightOne

#define VALUE(half) (half)(DI)(AX*8)
#define VARIANCE(half) (half)(R8)(AX*8)
#define NORM sweep_norms(DI)(AX*1)
#define LO(half) (sweep_window+half)(DI)
#define HI(half) (sweep_window+64+half)(DI)
#define CENTRE(half) (sweep_window+128+half)(DI)

#define START_PATCH \
	MOVQ s+0(FP), DI                \
	MOVQ sweep_variances(DI), R8    \
	MOVQ sweep_runBins(DI), R9      \
	MOVQ (sweep_runBins+8)(DI), R10 \
	LEAQ (R9)(R10*4), R10           \
	MOVQ sweep_runEntries(DI), R11  \
	MOVQ sweep_entries(DI), R12     \
	MOVQ sweep_termBytes(DI), R13   \
	MOVQ sweep_pixels(DI), R14      \
	SPLAT(0x41c0000000000000, X15, Y15)

// START_RUN also fetches the bin's totals, which for a cake are seldom in the cache.
#define START_RUN(terms) \
	MOVL       (R11), SI             \
	MOVL       4(R11), DX            \
	LEAQ       (R12)(SI*4), SI       \
	LEAQ       (R12)(DX*4), DX       \
	PREFETCHT0 1024(SI)              \
	PREFETCHT0 1088(SI)              \
	MOVL       (R9), CX              \
	IMULQ      R13, CX               \
	MOVQ       sweep_totals(DI), BX  \
	LEAQ       (BX)(CX*terms), BX    \
	LEAQ       (BX)(R13*2), AX       \
	PREFETCHT0 (BX)                  \
	PREFETCHT0 (BX)(R13*1)           \
	PREFETCHT0 (AX)                  \
	PREFETCHT0 (AX)(R13*1)           \
	VPXOR      X0, X0, X0            \
	VPXOR      X1, X1, X1            \
	VPXOR      X2, X2, X2            \
	VPXOR      X3, X3, X3            \
	VPXOR      X4, X4, X4            \
	VPXOR      X5, X5, X5            \
	VPXOR      X6, X6, X6            \
	VPXOR      X7, X7, X7

#define TAKE_WINDOW_TERM(TERM) \
	VMASKMOVPD (CX), Y8, Y10   \
	VMASKMOVPD 32(CX), Y9, Y11 \
	VMOVUPD    Y10, TERM(0)    \
	VMOVUPD    Y11, TERM(32)   \
	ADDQ       R13, CX

// TAKE_WINDOW follows START_RUN.
#define TAKE_WINDOW \
	LEAQ    (CX)(CX*2), CX          \
	ADDQ    sweep_windows(DI), CX   \
	VMOVUPD sweep_used(DI), Y8      \
	VMOVUPD (sweep_used+32)(DI), Y9 \
	TAKE_WINDOW_TERM(LO)            \
	TAKE_WINDOW_TERM(HI)            \
	TAKE_WINDOW_TERM(CENTRE)

// FETCH_AHEAD serves the sweeps of whole frames, which come from main memory. It asks for one line of the next
// patch, and any 128 entries ask for all of it. Asked for at once, the lines would hold the processor up.
#define FETCH_AHEAD \
	MOVL       SI, CX                      \
	ANDL       $(4*const_patchLines-4), CX \
	MOVQ       sweep_lines(DI)(CX*2), CX   \
	PREFETCHT1 (R14)(CX*1)

#define TAKE_ENTRY \
	MOVBLZX      (SI), AX    \
	SHLL         $3, AX      \
	VPBROADCASTD (SI), Y8    \
	VPSRLQ       $40, Y8, Y8 \
	VPOR         Y15, Y8, Y8 \
	VSUBPD       Y15, Y8, Y8

#define NEXT_ENTRY(label) \
	ADDQ $4, SI \
	CMPQ SI, DX \
	JCS  label

// Each of these loads half of a pixel's values into Y11, and sets the lanes of Y12 in which it counts.

#define IF_VALID(half) \
	VMOVUPD VALUE(half), Y11 \
	VCMPPD  $ORDERED, Y11, Y11, Y12

#define IF_IN_WINDOW(half) \
	VMOVUPD VALUE(half), Y11         \
	VMULPD  LO(half), Y10, Y12       \
	VMULPD  HI(half), Y10, Y13       \
	VCMPPD  $AT_LEAST, Y12, Y11, Y12 \
	VCMPPD  $AT_MOST, Y13, Y11, Y13  \
	VANDPD  Y13, Y12, Y12

// SUM_HALF adds zeros in the lanes that do not count, which leaves their sums as they are.
#define SUM_HALF(IF, half, signal, variance, norm, count) \
	IF(half)                             \
	VANDPD      Y12, Y11, Y11            \
	VFMADD231PD Y11, Y8, signal          \
	VANDPD      VARIANCE(half), Y12, Y11 \
	VFMADD231PD Y11, Y9, variance        \
	VANDPD      Y12, Y10, Y11            \
	VFMADD231PD Y11, Y8, norm            \
	VANDPD      Y12, Y8, Y11             \
	VADDPD      Y11, count, count

#define SUM_RUN(label, IF) \
label: \
	FETCH_AHEAD                      \
	TAKE_ENTRY                       \
	VMULPD       Y8, Y8, Y9          \
	VBROADCASTSD NORM, Y10           \
	SUM_HALF(IF, 0, Y0, Y2, Y4, Y6)  \
	SUM_HALF(IF, 32, Y1, Y3, Y5, Y7) \
	NEXT_ENTRY(label)

#define ADD_TERM(term, low, high) \
	VADDPD  (BX), low, low     \
	VADDPD  32(BX), high, high \
	VMOVUPD low, (BX)          \
	VMOVUPD high, 32(BX)       \
	ADDQ    R13, BX

#define KEEP_TERM(term, low, high) \
	VMOVUPD low, (sweep_sums+64*term)(DI) \
	VMOVUPD high, (sweep_sums+64*term+32)(DI)

// ADD_LANE adds lane CX of a kept term to the total at AX.
#define ADD_LANE(term, low, high) \
	VMOVSD (sweep_sums+64*term)(DI)(CX*8), X8 \
	VADDSD (AX), X8, X8                       \
	VMOVSD X8, (AX)                           \
	ADDQ   R13, AX

#define TWO_TERMS(DO) \
	DO(0, Y0, Y1) \
	DO(1, Y2, Y3)

#define FOUR_TERMS(DO) \
	TWO_TERMS(DO) \
	DO(2, Y4, Y5) \
	DO(3, Y6, Y7)

#define NEXT_RUN \
	ADDQ $4, R11 \
	ADDQ $4, R9  \
	CMPQ R9, R10 \
	JCS  run     \
	VZEROUPPER   \
	RET

// END_RUN adds the sums to the totals. It takes fewer than 8 frames one by one, as masked stores are slow on AMD.
#define END_RUN(TERMS) \
	MOVQ sweep_frames(DI), CX \
	CMPQ CX, $const_lanes     \
	JNE  few                  \
	TERMS(ADD_TERM)           \
	NEXT_RUN                  \
few: \
	TERMS(KEEP_TERM)          \
	DECQ CX                   \
lane: \
	LEAQ (BX)(CX*8), AX       \
	TERMS(ADD_LANE)           \
	DECQ CX                   \
	JGE  lane                 \
	NEXT_RUN

// func addSums(s *sweep)
//
// It takes all of a run's pixels to be valid, so that the frames share one norm and one count.
// If some were not, a signal comes out as NaN, and it sums that run again with care.
TEXT ·addSums(SB), NOSPLIT, $0-8
	START_PATCH

run:
	START_RUN(4)
	PCALIGN $64

hopeful:
	TAKE_ENTRY
	VMULPD      Y8, Y8, Y9
	VFMADD231PD VALUE(0), Y8, Y0
	VFMADD231PD VALUE(32), Y8, Y1
	VFMADD231PD VARIANCE(0), Y9, Y2
	VFMADD231PD VARIANCE(32), Y9, Y3
	VFMADD231SD NORM, X8, X4
	VADDPD      Y8, Y6, Y6
	NEXT_ENTRY(hopeful)

	VBROADCASTSD X4, Y4
	VMOVAPD      Y4, Y5
	VMOVAPD      Y6, Y7
	VANDPD       (sweep_used+32)(DI), Y1, Y8 // with 4 frames or fewer, the upper lanes are stale
	VCMPPD       $UNORDERED, Y8, Y0, Y8
	VMOVMSKPD    Y8, AX
	TESTL        AX, AX
	JNE          again

summed:
	END_RUN(FOUR_TERMS)

again:
	START_RUN(4)
	SUM_RUN(careful, IF_VALID)
	JMP summed

// func addWindowed(s *sweep)
TEXT ·addWindowed(SB), NOSPLIT, $0-8
	START_PATCH

run:
	START_RUN(4)
	TAKE_WINDOW
	SUM_RUN(entry, IF_IN_WINDOW)
	END_RUN(FOUR_TERMS)

// SPREAD_HALF has weight × norm in Y9.
#define SPREAD_HALF(half, squares, norm) \
	IF_IN_WINDOW(half)                  \
	VFNMADD231PD CENTRE(half), Y10, Y11 \
	VMULPD       Y8, Y11, Y11           \
	VANDPD       Y12, Y11, Y11          \
	VFMADD231PD  Y11, Y11, squares      \
	VANDPD       Y12, Y9, Y11           \
	VFMADD231PD  Y11, Y11, norm

// func addSpread(s *sweep)
TEXT ·addSpread(SB), NOSPLIT, $0-8
	START_PATCH

run:
	START_RUN(2)
	TAKE_WINDOW

entry:
	FETCH_AHEAD
	TAKE_ENTRY
	VBROADCASTSD NORM, Y10
	VMULPD       Y10, Y8, Y9
	SPREAD_HALF(0, Y0, Y2)
	SPREAD_HALF(32, Y1, Y3)
	NEXT_ENTRY(entry)
	END_RUN(TWO_TERMS)

// func widenNorms(to *[patchPixels]float64, from *[patchPixels]float32)
TEXT ·widenNorms(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	XORL CX, CX

line:
	PREFETCHT0 (4*const_patchPixels)(SI)(CX*4)
	VCVTPS2PD  (SI)(CX*4), Y0
	VCVTPS2PD  16(SI)(CX*4), Y1
	VMOVUPD    Y0, (DI)(CX*8)
	VMOVUPD    Y1, 32(DI)(CX*8)
	ADDQ       $8, CX
	CMPQ       CX, $const_patchPixels
	JCS        line
	VZEROUPPER
	RET
