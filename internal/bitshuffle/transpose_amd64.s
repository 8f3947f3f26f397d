//go:build !purego

#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTB x, y

// SWAP exchanges the bits of b under mask with the bits of a that lie shift places higher.
#define SWAP(a, b, shift, mask) \
	VPSRLW $shift, a, Y8  \
	VPXOR  b, Y8, Y8      \
	VPAND  mask, Y8, Y8   \
	VPXOR  Y8, b, b       \
	VPSLLW $shift, Y8, Y8 \
	VPXOR  Y8, a, a

// ZIP interleaves a and b within each 16-byte lane, into first and second. second may be a or b.
#define ZIP(LOW, HIGH, a, b, first, second) \
	LOW  b, a, first \
	HIGH b, a, second

// ZIP_AND_STORE interleaves a and b, and writes what their low lanes give at one offset from DI, and the rest at another.
#define ZIP_AND_STORE(LOW, HIGH, a, b, low, high) \
	ZIP(LOW, HIGH, a, b, Y9, Y10)   \
	VINSERTI128 $1, X10, Y9, Y11    \
	VPERM2I128  $0x31, Y10, Y9, Y10 \
	VMOVDQU     Y11, low(DI)        \
	VMOVDQU     Y10, high(DI)

// INTERLEAVE takes an element of lower and one of upper in turn.
#define INTERLEAVE(LOW, HIGH) \
	MOVQ    dst_base+0(FP), DI    \
	MOVQ    dst_len+8(FP), CX     \
	MOVQ    lower_base+24(FP), SI \
	MOVQ    upper_base+48(FP), DX \
loop: \
	VMOVDQU (SI), Y0              \
	VMOVDQU (DX), Y1              \
	ZIP_AND_STORE(LOW, HIGH, Y0, Y1, 0, 32) \
	ADDQ    $32, SI               \
	ADDQ    $32, DX               \
	ADDQ    $64, DI               \
	SUBQ    $64, CX               \
	JGT     loop                  \
	VZEROUPPER                    \
	RET

// EXTEND makes each vector of dst from step bytes of src.
#define EXTEND(WIDEN, step) EXTEND_INTO(WIDEN, step, VMOVDQU, Y0, Y1, 32)
#define EXTEND_INTO(WIDEN, step, STORE, a, b, size) \
	MOVQ    dst_base+0(FP), DI  \
	MOVQ    dst_len+8(FP), CX   \
	MOVQ    src_base+24(FP), SI \
loop: \
	WIDEN   (SI), a             \
	WIDEN   step(SI), b         \
	STORE   a, (DI)             \
	STORE   b, size(DI)         \
	ADDQ    $(2*step), SI       \
	ADDQ    $(2*size), DI       \
	SUBQ    $(2*size), CX       \
	JGT     loop                \
	VZEROUPPER                  \
	RET

// func transposePlanes(dst, planes []byte, planeBytes int)
TEXT ·transposePlanes(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ planes_base+24(FP), SI
	MOVQ planeBytes+48(FP), DX
	LEAQ (DX)(DX*2), BX
	SPLAT(0x55, X13, Y13)
	SPLAT(0x33, X14, Y14)
	SPLAT(0x0f, X12, Y12)

loop:
	LEAQ    (SI)(DX*4), AX
	VMOVDQU (SI), Y0
	VMOVDQU (SI)(DX*1), Y1
	VMOVDQU (SI)(DX*2), Y2
	VMOVDQU (SI)(BX*1), Y3
	VMOVDQU (AX), Y4
	VMOVDQU (AX)(DX*1), Y5
	VMOVDQU (AX)(DX*2), Y6
	VMOVDQU (AX)(BX*1), Y7

	// Transpose the 8 × 8 bits that the registers hold at each byte. Byte i of register j is then element 8i + j.
	SWAP(Y0, Y1, 1, Y13)
	SWAP(Y2, Y3, 1, Y13)
	SWAP(Y4, Y5, 1, Y13)
	SWAP(Y6, Y7, 1, Y13)
	SWAP(Y0, Y2, 2, Y14)
	SWAP(Y1, Y3, 2, Y14)
	SWAP(Y4, Y6, 2, Y14)
	SWAP(Y5, Y7, 2, Y14)
	SWAP(Y0, Y4, 4, Y12)
	SWAP(Y1, Y5, 4, Y12)
	SWAP(Y2, Y6, 4, Y12)
	SWAP(Y3, Y7, 4, Y12)

	// Bring the elements into order: in twos, fours and eights.
	ZIP(VPUNPCKLBW, VPUNPCKHBW, Y0, Y1, Y8, Y1)
	ZIP(VPUNPCKLBW, VPUNPCKHBW, Y2, Y3, Y0, Y3)
	ZIP(VPUNPCKLBW, VPUNPCKHBW, Y4, Y5, Y2, Y5)
	ZIP(VPUNPCKLBW, VPUNPCKHBW, Y6, Y7, Y4, Y7)
	ZIP(VPUNPCKLWD, VPUNPCKHWD, Y8, Y0, Y6, Y0)
	ZIP(VPUNPCKLWD, VPUNPCKHWD, Y2, Y4, Y8, Y4)
	ZIP(VPUNPCKLWD, VPUNPCKHWD, Y1, Y3, Y2, Y3)
	ZIP(VPUNPCKLWD, VPUNPCKHWD, Y5, Y7, Y1, Y7)
	ZIP_AND_STORE(VPUNPCKLDQ, VPUNPCKHDQ, Y6, Y8, 0, 128)
	ZIP_AND_STORE(VPUNPCKLDQ, VPUNPCKHDQ, Y0, Y4, 32, 160)
	ZIP_AND_STORE(VPUNPCKLDQ, VPUNPCKHDQ, Y2, Y1, 64, 192)
	ZIP_AND_STORE(VPUNPCKLDQ, VPUNPCKHDQ, Y3, Y7, 96, 224)

	ADDQ $32, SI
	ADDQ $256, DI
	SUBQ $256, CX
	JGT  loop
	VZEROUPPER
	RET

// FOUR_PLANES loads 16 bytes of each of four planes.
#define FOUR_PLANES(first, x, y, z) \
	VMOVDQU      (first), x              \
	VINSERTI128  $1, (first)(DX*1), y, y \
	VINSERTI32X4 $2, (first)(DX*2), z, z \
	VINSERTI32X4 $3, (first)(BX*1), z, z

// SQUARES takes each 8 bytes as a matrix, by which it multiplies the unit vectors in Z12. That transposes their bits.
#define SQUARES(order, offset) \
	VMOVDQA64       order, Z2       \
	VPERMI2B        Z1, Z0, Z2      \
	VGF2P8AFFINEQB  $0, Z2, Z12, Z2 \
	VMOVDQU64       Z2, offset(DI)

// func transposePlanes512(dst, planes []byte, planeBytes int)
TEXT ·transposePlanes512(SB), NOSPLIT, $0-56
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         planes_base+24(FP), SI
	MOVQ         planeBytes+48(FP), DX
	LEAQ         (DX)(DX*2), BX
	MOVQ         $0x8040201008040201, AX
	VPBROADCASTQ AX, Z12
	VMOVDQU64    ·squareOrders(SB), Z13
	VMOVDQU64    ·squareOrders+64(SB), Z14

loop:
	LEAQ (SI)(DX*4), AX
	FOUR_PLANES(SI, X0, Y0, Z0)
	FOUR_PLANES(AX, X1, Y1, Z1)
	SQUARES(Z13, 0)
	SQUARES(Z14, 64)
	ADDQ $16, SI
	ADDQ $128, DI
	SUBQ $128, CX
	JGT  loop
	VZEROUPPER
	RET

TEXT ·interleave8(SB), NOSPLIT, $0-72
	INTERLEAVE(VPUNPCKLBW, VPUNPCKHBW)

TEXT ·interleave16(SB), NOSPLIT, $0-72
	INTERLEAVE(VPUNPCKLWD, VPUNPCKHWD)

TEXT ·interleave32(SB), NOSPLIT, $0-72
	INTERLEAVE(VPUNPCKLDQ, VPUNPCKHDQ)

TEXT ·extend8to16(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXBW, 16)

TEXT ·extend8to32(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXBD, 8)

TEXT ·extend8to32By512(SB), NOSPLIT, $0-48
	EXTEND_INTO(VPMOVSXBD, 16, VMOVDQU64, Z0, Z1, 64)

TEXT ·extend16to32(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXWD, 16)

TEXT ·extend8to64(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXBQ, 4)

TEXT ·extend16to64(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXWQ, 8)

TEXT ·extend32to64(SB), NOSPLIT, $0-48
	EXTEND(VPMOVSXDQ, 16)
