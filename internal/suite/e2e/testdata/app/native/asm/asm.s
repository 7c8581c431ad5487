#include "textflag.h"

TEXT ·Nothing(SB), NOSPLIT, $0-0
	RET
