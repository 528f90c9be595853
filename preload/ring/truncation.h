/* Keeps the program alive when someone cuts the trace file under its mapping. */
#ifndef PRELOAD_RING_TRUNCATION_H
#define PRELOAD_RING_TRUNCATION_H

/* Takes SIGBUS. The program still sets, reads back and gets its own action. */
void truncation_catch(void);

#endif
