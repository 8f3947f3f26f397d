//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

// Every loop here takes pixels from SI up to DX.
#define PIXELS \
	MOVQ pixels_base+0(FP), SI \
	MOVQ pixels_len+8(FP), DX  \
	ADDQ SI, DX                \
	MOVB element+24(FP), BX

#define NEXT(label, bytes) \
	ADDQ $(bytes), SI \
	CMPQ SI, DX       \
	JCS  label        \
	JMP  done

// COUNT takes the lanes that are valid in Y1 and saturated in Y3, and adds to the counts in Y4 and Y5.
#define COUNT(SUBTRACT) \
	VPANDN   Y3, Y1, Y3 \
	SUBTRACT Y3, Y5, Y5 \
	VPCMPEQD Y3, Y3, Y3 \
	VPXOR    Y3, Y1, Y1 \
	SUBTRACT Y1, Y4, Y4

#define COUNT_WORDS(WIDEN, offset) \
	WIDEN  (offset)(SI), Y3             \
	VPSUBD Y8, Y3, Y0                   \
	WORDS_INSIDE(Y0, Y9, Y10, Y11, Y1)  \
	VPSUBD Y12, Y3, Y0                  \
	WORDS_INSIDE(Y0, Y13, Y14, Y15, Y3) \
	COUNT(VPSUBD)

#define RANK(WIDEN, offset, rank) \
	WIDEN  (offset)(SI), rank \
	VPSUBD Y8, rank, rank

// CENSUS_WORDS passes over 32 pixels at the cost of finding their greatest rank, if that shows them all to be valid.
#define CENSUS_WORDS(label, WIDEN, size) \
label: \
	PREFETCHT0 1024(SI)       \
	PREFETCHT0 1088(SI)       \
	RANK(WIDEN, 0, Y0)        \
	RANK(WIDEN, 8*size, Y1)   \
	RANK(WIDEN, 16*size, Y2)  \
	RANK(WIDEN, 24*size, Y3)  \
	VPMAXUD   Y1, Y0, Y0      \
	VPMAXUD   Y3, Y2, Y2      \
	VPMAXUD   Y2, Y0, Y0      \
	VPMAXUD   Y7, Y0, Y1      \
	VPCMPEQD  Y1, Y0, Y0      \
	VMOVMSKPS Y0, AX          \
	TESTL     AX, AX          \
	JNE       5(PC)           \
	NEXT(label, 32*size)      \
	COUNT_WORDS(WIDEN, 0)       \
	COUNT_WORDS(WIDEN, 8*size)  \
	COUNT_WORDS(WIDEN, 16*size) \
	COUNT_WORDS(WIDEN, 24*size) \
	NEXT(label, 32*size)

#define START_CENSUS \
	PIXELS                    \
	MOVQ  valid+32(FP), R8     \
	MOVQ  saturated+40(FP), R9 \
	VPXOR Y4, Y4, Y4           \
	VPXOR Y5, Y5, Y5

#define END_CENSUS \
done: \
	MOVQ    lanes+48(FP), DI              \
	VMOVDQU Y4, censusLanes_unusable(DI)  \
	VMOVDQU Y5, censusLanes_saturated(DI) \
	VZEROUPPER                            \
	RET

// func censusWords(pixels []byte, element dtype.Type, valid, saturated *wordRule, lanes *censusLanes, sure uint32)
TEXT ·censusWords(SB), NOSPLIT, $0-60
	START_CENSUS
	WORD_RULE(R8, Y8, Y9, Y10, Y11)
	WORD_RULE(R9, Y12, Y13, Y14, Y15)
	VBROADCASTSS sure+56(FP), Y7
	EACH_INTEGER(CENSUS_WORDS)
	END_CENSUS

// CENSUS_REALS counts in 64-bit lanes, which read the same as 32-bit lanes of which every other is 0.
#define CENSUS_REALS(label, WIDEN, size) \
label: \
	WIDEN (SI), Y0                      \
	REALS_INSIDE(Y0, Y8, Y9, Y10, Y1)   \
	REALS_INSIDE(Y0, Y12, Y13, Y14, Y3) \
	COUNT(VPSUBQ)                       \
	NEXT(label, 4*size)

// func censusReals(pixels []byte, element dtype.Type, valid, saturated *operand.Range, lanes *censusLanes)
TEXT ·censusReals(SB), NOSPLIT, $0-56
	START_CENSUS
	REAL_RULE(R8, Y8, Y9, Y10)
	REAL_RULE(R9, Y12, Y13, Y14)
	CMPB BX, $const_isFloat32
	JEQ  float32
	CENSUS_REALS(float64, VMOVUPD, 8)
	CENSUS_REALS(float32, VCVTPS2PD, 4)
	END_CENSUS

// TALLY keeps the least rank as the greatest of the inverted ranks, so that a pixel left out is 0 for both.
#define TALLY(label, WIDEN, size) \
label: \
	RANK(WIDEN, 0, Y0)                 \
	WORDS_INSIDE(Y0, Y9, Y10, Y11, Y1) \
	VPMOVZXBD (R9), Y2                 \
	ADDQ      R10, R9                  \
	VPCMPEQD  Y12, Y2, Y2              \
	VPAND     Y2, Y1, Y1               \
	VPSUBD    Y1, Y3, Y3               \
	VPANDN    Y1, Y0, Y2               \
	VPMAXUD   Y2, Y4, Y4               \
	VPAND     Y1, Y0, Y0               \
	VPMAXUD   Y0, Y5, Y5               \
	VPADDQ    Y0, Y6, Y6               \
	VPSRLQ    $32, Y0, Y0              \
	VPADDQ    Y0, Y7, Y7               \
	NEXT(label, 8*size)

// func tallyWords(pixels []byte, element dtype.Type, valid *wordRule, mask *byte, maskStep int, lanes *tallyLanes)
TEXT ·tallyWords(SB), NOSPLIT, $0-64
	PIXELS
	MOVQ valid+32(FP), R8
	MOVQ mask+40(FP), R9
	MOVQ maskStep+48(FP), R10
	VZEROALL
	WORD_RULE(R8, Y8, Y9, Y10, Y11)
	EACH_INTEGER(TALLY)

done:
	MOVQ     lanes+56(FP), DI
	VPCMPEQD Y0, Y0, Y0
	VPXOR    Y0, Y4, Y4
	VMOVDQU  Y3, tallyLanes_count(DI)
	VMOVDQU  Y4, tallyLanes_least(DI)
	VMOVDQU  Y5, tallyLanes_greatest(DI)
	VMOVDQU  Y6, tallyLanes_pairs(DI)
	VMOVDQU  Y7, tallyLanes_uppers(DI)
	VZEROUPPER
	RET

// SKIP goes on while the least rank of 32 pixels is beyond the span.
#define SKIP(label, WIDEN, size) \
label: \
	RANK(WIDEN, 0, Y0)       \
	RANK(WIDEN, 8*size, Y1)  \
	RANK(WIDEN, 16*size, Y2) \
	RANK(WIDEN, 24*size, Y3) \
	VPMINUD   Y1, Y0, Y0     \
	VPMINUD   Y3, Y2, Y2     \
	VPMINUD   Y2, Y0, Y0     \
	VPMINUD   Y9, Y0, Y1     \
	VPCMPEQD  Y1, Y0, Y0     \
	VMOVMSKPS Y0, AX         \
	TESTL     AX, AX         \
	JNE       done           \
	NEXT(label, 32*size)

// func skipWords(pixels []byte, element dtype.Type, wanted *wordRule) (bytes int64)
TEXT ·skipWords(SB), NOSPLIT, $0-48
	PIXELS
	MOVQ wanted+32(FP), R8
	WORD_RULE(R8, Y8, Y9, Y10, Y11)
	EACH_INTEGER(SKIP)

done:
	SUBQ pixels_base+0(FP), SI
	MOVQ SI, bytes+40(FP)
	VZEROUPPER
	RET
