#include "go_asm.h"
#include "go_tls.h"
#include "textflag.h"

// func simSwap(to *g)
TEXT runtime·simSwap<ABIInternal>(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ	R14, DI	// the goroutine that stops
	MOVQ	0(SP), BX
	MOVQ	BX, (g_sched+gobuf_pc)(DI)
	LEAQ	8(SP), BX
	MOVQ	BX, (g_sched+gobuf_sp)(DI)
	MOVQ	BP, (g_sched+gobuf_bp)(DI)

	// Make it look as if the other had called this function.
	MOVQ	(g_sched+gobuf_sp)(AX), SI
	MOVQ	(g_sched+gobuf_pc)(AX), BX
	SUBQ	$8, SI
	MOVQ	BX, 0(SI)
	MOVQ	g_m(AX), BX
	get_tls(CX)
	MOVQ	AX, m_curg(BX)
	MOVQ	AX, g(CX)
	MOVQ	AX, R14
	MOVQ	SI, SP
	MOVQ	(g_sched+gobuf_bp)(AX), BP
	MOVQ	(g_sched+gobuf_ctxt)(AX), DX
	MOVQ	$0, (g_sched+gobuf_sp)(AX)
	MOVQ	$0, (g_sched+gobuf_ctxt)(AX)
	MOVQ	$0, (g_sched+gobuf_bp)(AX)

	// Only now may the collector scan the stack that was left. It holds a running status for a moment at most.
	MOVL	$const__Gwaiting, BX
	CMPL	runtime·gomaxprocs(SB), $1
	JNE	shared
	MOVL	BX, g_atomicstatus(DI)
done:
	MOVQ	$0, g_m(DI)
	RET
shared:
	MOVL	$const__Grunning, AX
	LOCK
	CMPXCHGL	BX, g_atomicstatus(DI)
	JEQ	done
	PAUSE
	JMP	shared
