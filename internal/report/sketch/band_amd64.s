//go:build !purego

#include "textflag.h"

#define ORDERED $7
#define UNORDERED $3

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

// func meanPairs(means *float64, sums, counts *float32, pairs int)
TEXT ·meanPairs(SB), NOSPLIT, $0-32
	MOVQ means+0(FP), DI
	MOVQ sums+8(FP), SI
	MOVQ counts+16(FP), BX
	MOVQ pairs+24(FP), CX
	XORQ AX, AX

next:
	VMOVUPS   (SI)(AX*8), X0
	VMOVUPS   (BX)(AX*8), X1
	VHADDPS   16(SI)(AX*8), X0, X0
	VHADDPS   16(BX)(AX*8), X1, X1
	VDIVPS    X1, X0, X0
	VCVTPS2PD X0, Y0
	VMOVUPD   Y0, (DI)(AX*8)
	ADDQ      $4, AX
	CMPQ      AX, CX
	JLT       next
	VZEROUPPER
	RET

// func blendPairs(to, from, shares *float64, pairs int)
TEXT ·blendPairs(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ shares+16(FP), BX
	MOVQ pairs+24(FP), CX
	XORQ AX, AX

next:
	VMOVUPD   (SI), Y2
	VUNPCKLPD 32(SI), Y2, Y0
	VUNPCKHPD 32(SI), Y2, Y1
	VPERMPD   $0xd8, Y0, Y0
	VPERMPD   $0xd8, Y1, Y1
	VSUBPD    Y0, Y1, Y2
	VMULPD    (BX)(AX*8), Y2, Y2
	VADDPD    Y0, Y2, Y2
	VCMPPD    UNORDERED, Y1, Y1, Y3
	VBLENDVPD Y3, Y0, Y2, Y2
	VCMPPD    UNORDERED, Y0, Y0, Y3
	VBLENDVPD Y3, Y1, Y2, Y2
	VMOVUPD   Y2, (DI)(AX*8)
	ADDQ      $64, SI
	ADDQ      $4, AX
	CMPQ      AX, CX
	JLT       next
	VZEROUPPER
	RET

// func leastOf(values *float64, count int, start float64) float64
TEXT ·leastOf(SB), NOSPLIT, $0-32
	MOVQ         values+0(FP), SI
	MOVQ         count+8(FP), CX
	VBROADCASTSD start+16(FP), Y0
	VMOVAPD      Y0, Y1
	XORQ         AX, AX

next:
	VMOVUPD (SI)(AX*8), Y2
	VMOVUPD 32(SI)(AX*8), Y3
	VMINPD  Y0, Y2, Y0 // a NaN leaves Y0
	VMINPD  Y1, Y3, Y1
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     next

	VMINPD       Y1, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VMINPD       X1, X0, X0
	VUNPCKHPD    X0, X0, X1
	VMINSD       X1, X0, X0
	VMOVSD       X0, ret+24(FP)
	VZEROUPPER
	RET

// func packUpper(packed *byte, values *float64, count int, base float64)
TEXT ·packUpper(SB), NOSPLIT, $0-32
	MOVQ         packed+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         count+16(FP), CX
	VBROADCASTSD base+24(FP), Y2
	MOVL         $0x8000, AX
	VMOVD        AX, X3
	VPBROADCASTD X3, X3
	XORQ         AX, AX

next:
	VMOVUPD    (SI)(AX*8), Y0
	VSUBPD     Y2, Y0, Y0
	VCVTPD2PSY Y0, X0
	VCMPPS     ORDERED, X0, X0, X1
	VPAND      X3, X1, X1
	VPADDD     X1, X0, X0
	VPSRLD     $16, X0, X0
	VPACKUSDW  X0, X0, X0
	VMOVQ      X0, (DI)(AX*2)
	ADDQ       $4, AX
	CMPQ       AX, CX
	JLT        next
	VZEROUPPER
	RET
