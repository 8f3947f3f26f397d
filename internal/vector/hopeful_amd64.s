//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"
#include "runs_amd64.h"

// The hopeful sums take decoded entries, so their registers differ:
//	SI   the entry's place in the batch, up to DX    R12  the batch's first entry
//	AX   its pixel's offset                          R10  the runs' totals

#define WEIGHT (sweep_batch+batch_weights)(DI)(SI*8)
#define SQUARE (sweep_batch+batch_squares)(DI)(SI*8)

#define FETCH_RUNS(array) \
	PREFETCHT0 256(array)(R9*4) \
	PREFETCHT0 320(array)(R9*4)

#define START_BATCH \
	START_RUNS                    \
	FETCH_RUNS(R11)               \
	FETCH_RUNS(R15)               \
	MOVQ sweep_runTotals(DI), R10 \
	MOVL (R11)(R9*4), R12         \
	MOVQ R9, AX                   \
	SHLQ $4, AX                   \
	ADDQ AX, R10                  \
	MOVQ sweep_entries(DI), R14   \
	LEAQ (R14)(R12*4), R14        \
	XORL SI, SI

// START_HOPEFUL_RUN spreads the fetching of the next patch's entries over this one's runs.
#define START_HOPEFUL_RUN \
	MOVL       4(R11)(R9*4), DX \
	SUBL       R12, DX          \
	PREFETCHT1 4096(R14)(SI*4)  \
	PREFETCHT1 4160(R14)(SI*4)  \
	PREFETCHT1 4224(R14)(SI*4)  \
	PREFETCHT0 512(R10)         \
	FIND_TOTALS(4)

// EACH_DECODED runs SUM on the run's entries.
#define EACH_DECODED(label, SUM) \
	PCALIGN $32 \
label: \
	MOVL (sweep_batch+batch_offsets)(DI)(SI*4), AX \
	SUM                                            \
	INCL SI                                        \
	CMPL SI, DX                                    \
	JCS  label

#define SUM_WITH(low, high) \
	VBROADCASTSD WEIGHT, Y8        \
	VBROADCASTSD SQUARE, Y9        \
	VMOVUPD      (DI)(AX*1), Y10   \
	VMOVUPD      32(DI)(AX*1), Y11 \
	VFMADD231PD  Y10, Y8, Y0       \
	VFMADD231PD  Y11, Y8, Y1       \
	VFMADD231PD  low, Y9, Y2       \
	VFMADD231PD  high, Y9, Y3

#define SUM_COUNTS SUM_WITH(Y10, Y11)
#define SUM_VALUES SUM_WITH((R8)(AX*1), 32(R8)(AX*1))

// func addHopefully(s *sweep)
TEXT ·addHopefully(SB), NOSPLIT, $0-8
	START_BATCH

run:
	START_HOPEFUL_RUN
	CLEAR_SUMS(X0, X1, X2, X3)
	CMPQ R8, DI
	JEQ  count
	EACH_DECODED(value, SUM_VALUES)
	JMP  summed
	EACH_DECODED(count, SUM_COUNTS)

summed:
	VANDPD       (sweep_used+32)(DI), Y1, Y8 // with 4 frames or fewer, the upper lanes are stale
	VCMPPD       $UNORDERED, Y8, Y0, Y8
	VMOVMSKPD    Y8, AX
	TESTL        AX, AX
	JNE          done
	VBROADCASTSD (R10), Y4
	VBROADCASTSD 8(R10), Y6
	VMOVAPD      Y4, Y5
	VMOVAPD      Y6, Y7
	ADDQ         $16, R10
	END_RUN(FOUR_TERMS)

#define SUM_WITH_512(variance) \
	VMOVUPD          (DI)(AX*1), Z10 \
	VFMADD231PD.BCST WEIGHT, Z10, Z0 \
	VFMADD231PD.BCST SQUARE, variance, Z1

#define SUM_COUNTS_512 SUM_WITH_512(Z10)
#define SUM_VALUES_512 VMOVUPD (R8)(AX*1), Z11; SUM_WITH_512(Z11)

#define ADD_TERM_512(sum) \
	VADDPD  (BX), sum, K1, sum \
	VMOVUPD sum, K1, (BX)      \
	ADDQ    R13, BX

// func addHopefully512(s *sweep)
TEXT ·addHopefully512(SB), NOSPLIT, $0-8
	START_BATCH
	VMOVDQU64 sweep_used(DI), Z0
	VPMOVQ2M  Z0, K1

run:
	START_HOPEFUL_RUN
	VPXOR X0, X0, X0
	VPXOR X1, X1, X1
	CMPQ  R8, DI
	JEQ   count
	EACH_DECODED(value, SUM_VALUES_512)
	JMP   summed
	EACH_DECODED(count, SUM_COUNTS_512)

summed:
	VCMPPD       $UNORDERED, Z0, Z0, K1, K2
	KORTESTW     K2, K2
	JNE          done
	VBROADCASTSD (R10), Z2
	VBROADCASTSD 8(R10), Z3
	ADDQ         $16, R10
	ADD_TERM_512(Z0)
	ADD_TERM_512(Z1)
	ADD_TERM_512(Z2)
	ADD_TERM_512(Z3)
	NEXT_RUN

done:
	MOVQ R9, sweep_run(DI)
	VZEROUPPER
	RET
