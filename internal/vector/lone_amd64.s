//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

// Four runs that follow each other are the lanes, so each is summed in the twin's order. Neighbours are about equally long.
// A lane whose run has ended goes on through the next run's entries with a weight of 0, which leaves finite sums as they are.
//
// Registers:
//	DI  the sweep    R9  the first run    R8, R10, R11, R12  each run's entries, at offset SI
//	Y0  signals      Y1  variances        Y2  each run's length, twice    Y3  the numbers of two entries, four times
//	Y4  the halves of Y3 that are within their runs
//	Y11  floor       Y12  0, 1, 0, 1...   Y13  2, 2...    Y15  2²⁹, whose last bit is worth 1/WeightOne

#define VALUES (sweep_lone+lonePatch_values)
#define VARIANCES (sweep_lone+lonePatch_variances)

// MERGE loads 8 bytes into each lane. It overwrites Y9 and Y10.
#define MERGE(a, b, c, d, to) \
	VPBROADCASTQ a, to             \
	VPBROADCASTQ b, Y9             \
	VPBLENDD     $0x0c, Y9, to, to \
	VPBROADCASTQ c, Y9             \
	VPBROADCASTQ d, Y10            \
	VPBLENDD     $0xc0, Y10, Y9, Y9 \
	VPBLENDD     $0xf0, Y9, to, to

#define GATHER(plane) MERGE(plane(DI)(AX*8), plane(DI)(BX*8), plane(DI)(CX*8), plane(DI)(DX*8), Y7)
#define FLOORED VMAXPD Y11, Y7, Y7
#define GIVEN GATHER(VARIANCES)

// ADD_ENTRY has the weights in Y6, as the last bits of 2²⁹.
#define ADD_ENTRY(offset, VARIANCE) \
	MOVBLZX     offset(R8)(SI*1), AX  \
	MOVBLZX     offset(R10)(SI*1), BX \
	MOVBLZX     offset(R11)(SI*1), CX \
	MOVBLZX     offset(R12)(SI*1), DX \
	VSUBPD      Y15, Y6, Y6           \
	GATHER(VALUES)                    \
	VFMADD231PD Y7, Y6, Y0            \
	VMULPD      Y6, Y6, Y6            \
	VARIANCE                          \
	VFMADD231PD Y7, Y6, Y1

#define SUM_RUNS(label, VARIANCE) \
	PCALIGN $32 \
label: \
	MERGE((R8)(SI*1), (R10)(SI*1), (R11)(SI*1), (R12)(SI*1), Y5) \
	VPSRLD   $8, Y5, Y5         \
	VPAND    Y4, Y5, Y5         \
	VPBLENDD $0xaa, Y15, Y5, Y6 \
	ADD_ENTRY(0, VARIANCE)      \
	VPSRLQ   $32, Y5, Y6        \
	VPOR     Y15, Y6, Y6        \
	ADD_ENTRY(4, VARIANCE)      \
	ADDQ     $8, SI             \
	VPADDD   Y13, Y3, Y3        \
	VPCMPGTD Y3, Y2, Y4         \
	VTESTPS  Y4, Y4             \
	JNE      label

#define FIND_ENTRIES(lane, to) \
	MOVL (4*lane)(AX)(R9*4), to \
	LEAQ (BX)(to*4), to

// ADD_PAIR adds two terms to the totals at BX. It overwrites X7.
#define ADD_PAIR(pair) \
	VMOVSD  (BX), X7            \
	VMOVHPD (BX)(R13*1), X7, X7 \
	VADDPD  pair, X7, X7        \
	VMOVSD  X7, (BX)            \
	VMOVHPD X7, (BX)(R13*1)

// These add a run's two sums, and the norm and count that the matrix has ready at R14. The terms of an only frame lie together.

#define APART(x, y) \
	ADD_PAIR(x)          \
	LEAQ (BX)(R13*2), BX \
	ADD_PAIR((R14))

#define TOGETHER(x, y) \
	VINSERTF128 $1, (R14), y, y \
	VADDPD      (BX), y, y      \
	VMOVUPD     y, (BX)

#define ADD_RUN(ADD, x, y) \
	MOVL  (R15)(R9*4), AX      \
	IMULQ R13, AX              \
	LEAQ  (DX)(AX*4), BX       \
	ADD(x, y)                  \
	ADDQ  $16, R14             \
	INCQ  R9                   \
	CMPQ  R9, sweep_endRun(DI) \
	JCC   done

#define ADD_GROUP(ADD) \
	ADD_RUN(ADD, X2, Y2) \
	ADD_RUN(ADD, X3, Y3) \
	ADD_RUN(ADD, X4, Y4) \
	ADD_RUN(ADD, X5, Y5) \
	JMP group

// func addFourRuns(s *sweep)
TEXT ·addFourRuns(SB), NOSPLIT, $0-8
	MOVQ         s+0(FP), DI
	MOVQ         sweep_run(DI), R9
	MOVQ         sweep_termBytes(DI), R13
	MOVQ         sweep_runBins(DI), R15
	MOVQ         R9, R14
	SHLQ         $4, R14
	ADDQ         sweep_runTotals(DI), R14
	VBROADCASTSD (sweep_lone+lonePatch_floor)(DI), Y11
	SPLAT(0x0000000100000000, X12, Y12)
	SPLAT(0x0000000200000002, X13, Y13)
	SPLAT(0x41c0000000000000, X15, Y15)

group:
	MOVQ       sweep_runEntries(DI), AX
	MOVQ       sweep_entries(DI), BX
	FIND_ENTRIES(0, R8)
	FIND_ENTRIES(1, R10)
	FIND_ENTRIES(2, R11)
	FIND_ENTRIES(3, R12)
	PREFETCHT0 2048(R8)
	PREFETCHT0 2048(R10)
	PREFETCHT0 2048(R11)
	PREFETCHT0 2048(R12)
	PREFETCHT0 1024(R14)
	VMOVDQU    4(AX)(R9*4), X2
	VPSUBD     (AX)(R9*4), X2, X2
	VPMOVZXDQ  X2, Y2
	VPSHUFD    $0xa0, Y2, Y2
	VMOVDQA    Y12, Y3
	VPCMPGTD   Y3, Y2, Y4
	VPXOR      X0, X0, X0
	VPXOR      X1, X1, X1
	XORL       SI, SI
	CMPB       (sweep_lone+lonePatch_floored)(DI), $0
	JNE        floored
	SUM_RUNS(given, GIVEN)
	JMP        summed
	SUM_RUNS(floored, FLOORED)

summed:
	VCMPPD       $UNORDERED, Y1, Y0, Y2
	VTESTPD      Y2, Y2
	JNE          done
	MOVQ         sweep_totals(DI), DX
	VUNPCKLPD    Y1, Y0, Y2
	VUNPCKHPD    Y1, Y0, Y3
	VEXTRACTF128 $1, Y2, X4
	VEXTRACTF128 $1, Y3, X5
	CMPQ         R13, $8
	JNE          apart
	ADD_GROUP(TOGETHER)

apart:
	ADD_GROUP(APART)

done:
	MOVQ R9, sweep_run(DI)
	VZEROUPPER
	RET
