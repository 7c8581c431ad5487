package net

const racelabTruncated = 0x100 // MSG_TRUNC
