#include "textflag.h"

TEXT nop<>(SB), NOSPLIT|NOFRAME, $0-0
	BYTE $0x90
	RET

TEXT push<>(SB), NOSPLIT|NOFRAME, $0-0
	BYTE $0x53 // push %rbx
	BYTE $0x5b // pop %rbx
	RET

TEXT step<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ SP, AX
	RET

TEXT leave<>(SB), NOSPLIT|NOFRAME, $0-0
	BYTE $0x90
	RET

TEXT ·samples(SB), NOSPLIT, $0-8
	MOVQ functions+0(FP), DI
	LEAQ nop<>(SB), AX
	MOVQ AX, 0(DI)
	LEAQ push<>(SB), AX
	MOVQ AX, 8(DI)
	LEAQ step<>(SB), AX
	MOVQ AX, 16(DI)
	LEAQ leave<>(SB), AX
	MOVQ AX, 24(DI)
	RET

// Go never stops a goroutine in assembly to walk its stack, so a replaced return address does no harm.
TEXT ·repeat(SB), NOSPLIT, $0-16
	MOVQ function+0(FP), SI
	MOVQ times+8(FP), DI

again:
	CALL SI
	DECQ DI
	JNZ  again
	RET
