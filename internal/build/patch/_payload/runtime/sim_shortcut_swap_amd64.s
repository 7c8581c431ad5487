#include "go_asm.h"
#include "go_tls.h"
#include "textflag.h"

// simSwap suspends the caller and resumes the goroutine in AX, which left off
// here, in mcall, or has yet to start. It ends in RET, so the processor's stack
// of return addresses stays in step; after mcall and gogo, every return is mispredicted.
TEXT runtime·simSwap<ABIInternal>(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ	R14, SI
	MOVQ	SP, BX
	MOVQ	(BX), CX
	ADDQ	$8, BX
	MOVQ	CX, (g_sched+gobuf_pc)(SI)
	MOVQ	BX, (g_sched+gobuf_sp)(SI)
	MOVQ	BP, (g_sched+gobuf_bp)(SI)

	// A signal handler needs the current goroutine to have a thread throughout.
	MOVQ	g_m(SI), DI
	MOVQ	DI, g_m(AX)
	MOVL	$const__Grunning, g_atomicstatus(AX)
	MOVQ	AX, m_curg(DI)
	get_tls(CX)
	MOVQ	AX, g(CX)
	MOVQ	AX, R14
	MOVQ	(g_sched+gobuf_sp)(AX), BX
	LEAQ	-8(BX), SP
	MOVQ	$0, g_m(SI)
	MOVL	$const__Gwaiting, g_atomicstatus(SI)

	MOVQ	(g_sched+gobuf_pc)(AX), CX
	MOVQ	CX, -8(BX)
	MOVQ	(g_sched+gobuf_bp)(AX), BP
	MOVQ	(g_sched+gobuf_ctxt)(AX), DX
	MOVQ	$0, (g_sched+gobuf_sp)(AX)
	MOVQ	$0, (g_sched+gobuf_ctxt)(AX)
	MOVQ	$0, (g_sched+gobuf_bp)(AX)
	RET
