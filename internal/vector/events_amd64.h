// Each function takes one whole vector of events, and counts them in AX.

#define LESS $0x11
#define AT_LEAST $0x1d

#define NEXT(count, loop) \
	ADDQ $count, AX        \
	CMPQ AX, $const_Events \
	JLT  loop

#define DONE \
	VZEROUPPER \
	RET
