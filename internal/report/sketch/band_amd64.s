//go:build !purego

#include "textflag.h"

#define ORDERED $7

// func addMeasured(sums, counts, moreSums, moreCounts *float32, bins int)
TEXT ·addMeasured(SB), NOSPLIT, $0-40
	MOVQ sums+0(FP), DI
	MOVQ counts+8(FP), DX
	MOVQ moreSums+16(FP), SI
	MOVQ moreCounts+24(FP), BX
	MOVQ bins+32(FP), CX
	XORQ AX, AX

next:
	VMOVUPS (SI)(AX*4), Y0
	VCMPPS  ORDERED, Y0, Y0, Y1
	VANDPS  Y1, Y0, Y0
	VANDPS  (BX)(AX*4), Y1, Y1
	VADDPS  (DI)(AX*4), Y0, Y0
	VADDPS  (DX)(AX*4), Y1, Y1
	VMOVUPS Y0, (DI)(AX*4)
	VMOVUPS Y1, (DX)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     next
	VZEROUPPER
	RET
