//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// ADD_FOUR and ADD_ONE add the weights in register 0, times an amplitude, to a channel's pixels.
#define ADD_FOUR(amplitude, pixels) \
	VMOVUPD     pixels, Y1        \
	VFMADD231PD amplitude, Y0, Y1 \
	VMOVUPD     Y1, pixels

#define ADD_ONE(amplitude, pixel) \
	VMOVSD      pixel, X1         \
	VFMADD231SD amplitude, X0, X1 \
	VMOVSD      X1, pixel

// func addStrokeAVX2(s *stroke, pixels *float64, entries *float32, n int64)
TEXT ·addStrokeAVX2(SB), NOSPLIT, $0-32
	MOVQ         s+0(FP), AX
	MOVQ         pixels+8(FP), DI
	MOVQ         entries+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVQ         stroke_nextInX(AX), R8
	MOVQ         stroke_nextInY(AX), R9
	LEAQ         (R8)(R9*1), R10
	MOVQ         stroke_plane(AX), R11
	LEAQ         (R11)(R11*1), R12
	MOVQ         stroke_channels(AX), BX
	VBROADCASTSD stroke_shares+0(AX), Y4
	VBROADCASTSD stroke_shares+8(AX), Y5
	VBROADCASTSD stroke_shares+16(AX), Y6
	VBROADCASTSD stroke_shares+24(AX), Y7
	VBROADCASTSD stroke_amplitudes+0(AX), Y8
	VBROADCASTSD stroke_amplitudes+8(AX), Y9
	VBROADCASTSD stroke_amplitudes+16(AX), Y10

four:
	CMPQ        CX, $4
	JLT         one
	VCVTPS2PD   (SI), Y0
	VCVTPS2PD   (SI)(R8*4), Y1
	VCVTPS2PD   (SI)(R9*4), Y2
	VCVTPS2PD   (SI)(R10*4), Y3
	VMULPD      Y4, Y0, Y0
	VFMADD231PD Y5, Y1, Y0
	VFMADD231PD Y6, Y2, Y0
	VFMADD231PD Y7, Y3, Y0
	ADD_FOUR(Y8, (DI))
	CMPQ        BX, $2
	JLT         nextFour
	ADD_FOUR(Y9, (DI)(R11*8))
	JEQ         nextFour
	ADD_FOUR(Y10, (DI)(R12*8))

nextFour:
	ADDQ $16, SI
	ADDQ $32, DI
	SUBQ $4, CX
	JMP  four

one:
	DECQ        CX
	JLT         done
	VCVTSS2SD   (SI), X4, X0
	VCVTSS2SD   (SI)(R8*4), X4, X1
	VCVTSS2SD   (SI)(R9*4), X4, X2
	VCVTSS2SD   (SI)(R10*4), X4, X3
	VMULSD      X4, X0, X0
	VFMADD231SD X5, X1, X0
	VFMADD231SD X6, X2, X0
	VFMADD231SD X7, X3, X0
	ADD_ONE(X8, (DI))
	CMPQ        BX, $2
	JLT         nextOne
	ADD_ONE(X9, (DI)(R11*8))
	JEQ         nextOne
	ADD_ONE(X10, (DI)(R12*8))

nextOne:
	ADDQ $4, SI
	ADDQ $8, DI
	JMP  one

done:
	VZEROUPPER
	RET
