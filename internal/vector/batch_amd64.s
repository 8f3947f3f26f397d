//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "rule_amd64.h"

// Decoding takes entries from SI, by vectors, of which the last is masked. CX counts them, up to DX.
#define START_DECODING \
	MOVQ to+0(FP), DI           \
	MOVQ entries_base+8(FP), SI \
	MOVQ entries_len+16(FP), DX \
	XORL CX, CX

#define STORE_WEIGHTS(words, wide, unit, offset) \
	VCVTDQ2PD words, wide                            \
	VMULPD    unit, wide, wide                       \
	VMOVUPD   wide, (batch_weights+offset)(DI)(CX*8) \
	VMULPD    wide, wide, wide                       \
	VMOVUPD   wide, (batch_squares+offset)(DI)(CX*8)

#define WEIGHT_UNIT 0x3e80000000000000 // 1/WeightOne

#define DECODE_EIGHT \
	VPSRLD       $8, Y0, Y1                  \
	VPSLLD       $24, Y0, Y0                 \
	VPSRLD       $18, Y0, Y0                 \
	VMOVDQU      Y0, batch_offsets(DI)(CX*4) \
	VEXTRACTI128 $1, Y1, X2                  \
	STORE_WEIGHTS(X1, Y1, Y15, 0)            \
	STORE_WEIGHTS(X2, Y2, Y15, 32)

// func decodeEntries(to *batch, entries []uint32)
TEXT ·decodeEntries(SB), NOSPLIT, $0-32
	START_DECODING
	SPLAT(WEIGHT_UNIT, X15, Y15)
	SUBQ $8, DX
	JLE  last

eight:
	VMOVDQU (SI)(CX*4), Y0
	DECODE_EIGHT
	ADDQ    $8, CX
	CMPQ    CX, DX
	JLT     eight

last:
	SUBQ         CX, DX
	VMOVD        DX, X0
	VPBROADCASTD X0, Y0
	MOVQ         $-0x0001020304050608, AX // bytes from -8 to -1
	VMOVQ        AX, X1
	VPMOVSXBD    X1, Y1
	VPCMPGTD     Y1, Y0, Y1
	VPMASKMOVD   (SI)(CX*4), Y1, Y0
	DECODE_EIGHT
	VZEROUPPER
	RET

// func decodeEntries512(to *batch, entries []uint32)
TEXT ·decodeEntries512(SB), NOSPLIT, $0-32
	START_DECODING
	SPLAT(WEIGHT_UNIT, X15, Z15)
	KXNORW K1, K1, K1

sixteen:
	CMPQ  DX, $16
	JCC   load
	XORL  AX, AX
	BTSL  DX, AX
	DECL  AX
	KMOVW AX, K1

load:
	VMOVDQU32.Z   (SI)(CX*4), K1, Z0
	VPSRLD        $8, Z0, Z1
	VPSLLD        $24, Z0, Z0
	VPSRLD        $18, Z0, Z0
	VMOVDQU32     Z0, batch_offsets(DI)(CX*4)
	VEXTRACTI64X4 $1, Z1, Y2
	STORE_WEIGHTS(Y1, Z1, Z15, 0)
	STORE_WEIGHTS(Y2, Z2, Z15, 64)
	ADDQ          $16, CX
	SUBQ          $16, DX
	JGT           sixteen
	VZEROUPPER
	RET
