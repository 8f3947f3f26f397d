// These take a wordRule into four registers, and then find the lanes of words that are not in its range.

#define WORD_RULE(rule, LO, SPAN, BLANK, NO_BLANK) \
	VPBROADCASTD wordRule_Lo(rule), LO       \
	VPBROADCASTD wordRule_Span(rule), SPAN   \
	VPBROADCASTD wordRule_Blank(rule), BLANK \
	VPBROADCASTD (wordRule_Blank+4)(rule), NO_BLANK

// WORDS_INSIDE sets the lanes of inside whose rank is in range. It overwrites Y2.
#define WORDS_INSIDE(rank, SPAN, BLANK, NO_BLANK, inside) \
	VPCMPEQD BLANK, rank, Y2      \
	VPANDN   Y2, NO_BLANK, Y2     \
	VPMINUD  SPAN, rank, inside   \
	VPCMPEQD rank, inside, inside \
	VPANDN   inside, Y2, inside

// These do the same for an operand.Range and float64 values.

#define REAL_RULE(rule, LO, HI, BLANK) \
	VBROADCASTSD 0(rule), LO \
	VBROADCASTSD 8(rule), HI \
	VBROADCASTSD 16(rule), BLANK

#define REALS_INSIDE(value, LO, HI, BLANK, inside) \
	VCMPPD $AT_LEAST, LO, value, inside \
	VCMPPD $AT_MOST, HI, value, Y2      \
	VANDPD Y2, inside, inside           \
	VCMPPD $UNEQUAL, BLANK, value, Y2   \
	VANDPD Y2, inside, inside

// Predicates of VCMPPD. If either side is NaN, only UNORDERED and UNEQUAL hold.
#define UNORDERED 0x03
#define UNEQUAL 0x04
#define ORDERED 0x07
#define BELOW 0x11
#define AT_MOST 0x12
#define AT_LEAST 0x1d

// SPLAT puts a 64-bit constant into every lane of y, of which x is the lower half. It overwrites AX.
#define SPLAT(bits, x, y) \
	MOVQ         $bits, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// EACH_INTEGER expands LOOP(label, WIDEN, size) for each integer type, and runs the one for the type in BX.
// WIDEN loads elements of that size as words. Each loop ends by jumping to done.
#define EACH_INTEGER(LOOP) EACH_INTEGER_WITH(LOOP, VMOVDQU)
#define EACH_INTEGER_WITH(LOOP, LOAD) \
	CMPB BX, $const_isUint8  \
	JEQ  uint8               \
	CMPB BX, $const_isUint16 \
	JEQ  uint16              \
	CMPB BX, $const_isInt8   \
	JEQ  int8                \
	CMPB BX, $const_isInt16  \
	JEQ  int16               \
	LOOP(words, LOAD, 4)       \
	LOOP(uint8, VPMOVZXBD, 1)  \
	LOOP(uint16, VPMOVZXWD, 2) \
	LOOP(int8, VPMOVSXBD, 1)   \
	LOOP(int16, VPMOVSXWD, 2)
