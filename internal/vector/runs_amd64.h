// What all the sums over runs share.
//
// Registers:
//	DI   the sweep, which opens with the values    R8   the variances
//	R9   the run                                   R10  the patch's norms
//	R11  the runs' offsets in the entries at R12   SI   the entry, up to DX
//	AX   8 × its pixel                             R13  bytes between terms
//	BX   the bin's totals                          R14  the patch's stored pixels
//	R15  the runs' bins
//	Y0 to Y7  the run's sums, two registers to a term
//	Y8   weight    Y9  its square    Y10  norm     Y15  2²⁹, whose last bit is worth 1/WeightOne

#define START_RUNS \
	MOVQ s+0(FP), DI               \
	MOVQ sweep_variances(DI), R8   \
	MOVQ sweep_run(DI), R9         \
	MOVQ sweep_runEntries(DI), R11 \
	MOVQ sweep_termBytes(DI), R13  \
	MOVQ sweep_runBins(DI), R15

// FIND_TOTALS leaves in CX the bin's offset, were there one term. First it fetches the totals of a later run,
// which for a cake are seldom in the cache.
#define FIND_TOTALS(terms) \
	LEAQ       8(R9), CX                  \
	CMPQ       CX, (sweep_runBins+8)(DI)  \
	CMOVQCC    R9, CX                     \
	TOTALS_OF(CX, terms)                  \
	LEAQ       (BX)(R13*2), AX            \
	PREFETCHT0 (BX)                       \
	PREFETCHT0 (BX)(R13*1)                \
	PREFETCHT0 (AX)                       \
	PREFETCHT0 (AX)(R13*1)                \
	TOTALS_OF(R9, terms)

#define TOTALS_OF(run, terms) \
	MOVL  (R15)(run*4), CX     \
	IMULQ R13, CX              \
	MOVQ  sweep_totals(DI), BX \
	LEAQ  (BX)(CX*terms), BX

#define CLEAR_SUMS(a, b, c, d) \
	VPXOR a, a, a \
	VPXOR b, b, b \
	VPXOR c, c, c \
	VPXOR d, d, d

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
	INCQ R9                   \
	CMPQ R9, sweep_endRun(DI) \
	JCS  run                  \
	JMP  done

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
	NEXT_RUN                  \
done: \
	MOVQ R9, sweep_run(DI)    \
	VZEROUPPER                \
	RET
