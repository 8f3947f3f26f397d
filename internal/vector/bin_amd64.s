//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"
#include "runs_amd64.h"

#define VALUE(half) (half)(DI)(AX*8)
#define VARIANCE(half) (half)(R8)(AX*8)
#define LO(half) (sweep_window+half)(DI)
#define HI(half) (sweep_window+64+half)(DI)
#define CENTRE(half) (sweep_window+128+half)(DI)

#define START_PATCH \
	START_RUNS                  \
	MOVQ sweep_norms(DI), R10   \
	MOVQ sweep_entries(DI), R12 \
	MOVQ sweep_pixels(DI), R14  \
	SPLAT(0x41c0000000000000, X15, Y15)

#define START_RUN(terms) \
	MOVL       (R11)(R9*4), SI  \
	MOVL       4(R11)(R9*4), DX \
	LEAQ       (R12)(SI*4), SI  \
	LEAQ       (R12)(DX*4), DX  \
	PREFETCHT0 1024(SI)         \
	PREFETCHT0 1088(SI)         \
	FIND_TOTALS(terms)          \
	CLEAR_SUMS(X0, X1, X2, X3)  \
	CLEAR_SUMS(X4, X5, X6, X7)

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

// TAKE_ENTRY also fetches the same pixel's norm in the next patch.
#define TAKE_ENTRY \
	MOVBLZX      (SI), AX                         \
	VBROADCASTSS (R10)(AX*4), X10                 \
	VCVTPS2PD    X10, Y10                         \
	PREFETCHT0   (4*const_patchPixels)(R10)(AX*4) \
	SHLL         $3, AX                           \
	VPBROADCASTD (SI), Y8                         \
	VPSRLQ       $40, Y8, Y8                      \
	VPOR         Y15, Y8, Y8                      \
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
	VMULPD Y8, Y8, Y9                \
	SUM_HALF(IF, 0, Y0, Y2, Y4, Y6)  \
	SUM_HALF(IF, 32, Y1, Y3, Y5, Y7) \
	NEXT_ENTRY(label)

// func addCarefully(s *sweep)
TEXT ·addCarefully(SB), NOSPLIT, $0-8
	START_PATCH

run:
	START_RUN(4)
	SUM_RUN(entry, IF_VALID)
	END_RUN(FOUR_TERMS)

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
	VMULPD Y10, Y8, Y9
	SPREAD_HALF(0, Y0, Y2)
	SPREAD_HALF(32, Y1, Y3)
	NEXT_ENTRY(entry)
	END_RUN(TWO_TERMS)
