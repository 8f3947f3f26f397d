#include "go_asm.h"
#include "textflag.h"

// SUM16 takes 16 bytes as one-byte steps and stores their pixels. Y0 holds the running value in every lane.
// The prefix sums of each 8 steps fit in 16 bits, so they are taken before widening.
#define SUM16(from, to) \
	VPMOVSXBW    from(SI), Y1                          \
	VPSLLQ       $16, Y1, Y2                           \
	VPADDW       Y2, Y1, Y1                            \
	VPSLLQ       $32, Y1, Y2                           \
	VPADDW       Y2, Y1, Y1                            \
	VPSHUFB      Y13, Y1, Y2                           \
	VPADDW       Y2, Y1, Y1                            \
	VEXTRACTI128 $1, Y1, X2                            \
	VPMOVSXWD    X1, Y1                                \
	VPMOVSXWD    X2, Y2                                \
	VPERMD       Y1, Y14, Y3                           \
	VPERMD       Y2, Y14, Y4                           \
	VPADDD       Y0, Y1, Y1                            \
	VPADDD       Y3, Y0, Y0                            \
	VPADDD       Y0, Y2, Y2                            \
	VPADDD       Y4, Y0, Y0                            \
	VMOVDQU      Y1, to(DI)                            \
	VMOVDQU      Y2, (to+32)(DI)

// MIXED8 stores the pixels whose codes start in the next 8 bytes, or leaves if a step needs over 16 bits.
// CX has a bit for each byte that is 0x80, and BX is 256 times the bytes that belong to the code before.
#define MIXED8 \
	MOVBLZX        CX, DX                              \
	SHRL           $8, CX                              \
	ADDL           BX, DX                              \
	MOVL           DX, R11                             \
	SHLL           $5, R11                             \
	VMOVDQU        patterns_shuffles(R10)(R11*1), Y2   \
	VBROADCASTI128 (SI), Y1                            \
	VPSHUFB        Y2, Y1, Y1                          \
	VPAND          Y12, Y2, Y2                         \
	VPSRAVD        Y2, Y1, Y1                          \
	VPCMPEQD       Y11, Y1, Y2                         \
	VPMOVMSKB      Y2, R11                             \
	TESTL          R11, R11                            \
	JNE            done                                \
	VPSLLDQ        $4, Y1, Y2                          \
	VPADDD         Y2, Y1, Y1                          \
	VPSLLDQ        $8, Y1, Y2                          \
	VPADDD         Y2, Y1, Y1                          \
	VPSHUFD        $0xff, Y1, Y2                       \
	VPERM2I128     $0x08, Y2, Y2, Y2                   \
	VPADDD         Y2, Y1, Y1                          \
	VPERMD         Y1, Y14, Y2                         \
	VPADDD         Y0, Y1, Y1                          \
	VPADDD         Y2, Y0, Y0                          \
	VMOVDQU        Y1, (DI)                            \
	MOVBLZX        patterns_pixels(R10)(DX*1), R11     \
	MOVWLZX        patterns_next(R10)(DX*2), BX        \
	LEAQ           (DI)(R11*4), DI                     \
	ADDQ           $8, SI

#define SPLAT(value, x, y) \
	MOVL         value, CX                             \
	VMOVD        CX, x                                 \
	VPBROADCASTD x, y

// A shuffle that copies the fourth word of a lane to its last four, and clears the first four.
DATA carry<>+0(SB)/8, $0x8080808080808080
DATA carry<>+8(SB)/8, $0x0706070607060706
GLOBL carry<>(SB), RODATA|NOPTR, $16

// func decodeAVX2(dst []int32, src []byte, table *patterns, value int32) (written, read int, last int32)
TEXT ·decodeAVX2(SB), NOSPLIT, $0-84
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R9
	MOVQ table+48(FP), R10
	MOVL value+56(FP), AX
	XORL BX, BX
	LEAQ -128(DI)(R8*4), R8 // the last places at which a round may start
	LEAQ -40(SI)(R9*1), R9

	SPLAT(AX, X0, Y0)
	SPLAT($-0x8000, X11, Y11)
	SPLAT($31, X12, Y12)
	SPLAT($7, X14, Y14)
	SPLAT($0x80808080, X15, Y15)
	VBROADCASTI128 carry<>(SB), Y13

round:
	CMPQ      DI, R8
	JGT       done
	CMPQ      SI, R9
	JGT       done
	VPCMPEQB  (SI), Y15, Y1
	VPMOVMSKB Y1, CX
	MOVL      CX, DX
	ORL       BX, DX
	JNE       mixed
	SUM16(0, 0)
	SUM16(16, 64)
	ADDQ      $32, SI
	ADDQ      $128, DI
	JMP       round

mixed:
	MIXED8
	MIXED8
	MIXED8
	MIXED8
	JMP round

done:
	VMOVD X0, AX
	VZEROUPPER
	SUBQ  dst_base+0(FP), DI
	SHRQ  $2, DI
	MOVQ  DI, written+64(FP)
	SHRL  $8, BX
	ADDQ  BX, SI
	SUBQ  src_base+24(FP), SI
	MOVQ  SI, read+72(FP)
	MOVL  AX, last+80(FP)
	RET
