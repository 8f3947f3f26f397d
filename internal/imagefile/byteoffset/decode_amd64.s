#include "textflag.h"

// SUM16 takes 16 bytes as one-byte steps and stores their pixels. Y0 holds the running value in every lane.
// The prefix sums of each 8 steps fit in 16 bits, so they are taken before widening.
#define SUM16(from, to) \
	VPMOVSXBW    from(SI), Y1 \
	VPSLLQ       $16, Y1, Y2  \
	VPADDW       Y2, Y1, Y1   \
	VPSLLQ       $32, Y1, Y2  \
	VPADDW       Y2, Y1, Y1   \
	VPSHUFB      Y13, Y1, Y2  \
	VPADDW       Y2, Y1, Y1   \
	VEXTRACTI128 $1, Y1, X2   \
	VPMOVSXWD    X1, Y1       \
	VPMOVSXWD    X2, Y2       \
	VPERMD       Y1, Y14, Y3  \
	VPERMD       Y2, Y14, Y4  \
	VPADDD       Y0, Y1, Y1   \
	VPADDD       Y3, Y0, Y0   \
	VPADDD       Y0, Y2, Y2   \
	VPADDD       Y4, Y0, Y0   \
	VMOVDQU      Y1, to(DI)   \
	VMOVDQU      Y2, (to+32)(DI)

// A shuffle that copies the fourth word of a lane to its last four, and clears the first four.
DATA carry<>+0(SB)/8, $0x8080808080808080
DATA carry<>+8(SB)/8, $0x0706070607060706
GLOBL carry<>(SB), RODATA|NOPTR, $16

// func decodeAVX2(dst []int32, src []byte, value int32) (written, read int, last int32)
TEXT ·decodeAVX2(SB), NOSPLIT, $0-76
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R8
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R9
	MOVL value+48(FP), AX
	CMPQ R8, $32
	JLT  done
	CMPQ R9, $48
	JLT  done
	LEAQ -128(DI)(R8*4), R8 // the last places at which a round may start
	LEAQ -48(SI)(R9*1), R9

	VBROADCASTI128 carry<>(SB), Y13
	MOVL           $7, CX
	VMOVD          CX, X14
	VPBROADCASTD   X14, Y14
	MOVL           $0x80, CX
	VMOVD          CX, X15
	VPBROADCASTB   X15, Y15

next:
	CMPQ         DI, R8
	JHI          done
	CMPQ         SI, R9
	JHI          done
	CMPB         (SI), $0x80
	JEQ          escape
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0

round:
	VPCMPEQB  (SI), Y15, Y5
	VPMOVMSKB Y5, CX
	SUM16(0, 0)
	TESTW     CX, CX
	JNE       partial
	SUM16(16, 64)
	TESTL     CX, CX
	JNE       partial
	ADDQ      $32, SI
	ADDQ      $128, DI
	VMOVD     X0, AX
	CMPQ      DI, R8
	JHI       done
	CMPQ      SI, R9
	JHI       done
	JMP       round

partial:
	// The pixels before the first escape are right; the others will be written again.
	BSFL  CX, CX
	TESTL CX, CX
	JEQ   escape
	ADDQ  CX, SI
	LEAQ  (DI)(CX*4), DI
	MOVL  -4(DI), AX

escape:
	MOVWLSX 1(SI), CX
	CMPL    CX, $-0x8000
	JEQ     wide
	ADDQ    $3, SI

store:
	ADDL CX, AX
	MOVL AX, (DI)
	ADDQ $4, DI
	JMP  next

wide:
	MOVL 3(SI), CX
	CMPL CX, $-0x80000000
	JEQ  done
	ADDQ $7, SI
	JMP  store

done:
	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, written+56(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, read+64(FP)
	MOVL AX, last+72(FP)
	RET
