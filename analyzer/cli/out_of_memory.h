/* Running out of memory is trouble like any other: one line and status 2, and never a signal. */
#ifndef ANALYZER_CLI_OUT_OF_MEMORY_H
#define ANALYZER_CLI_OUT_OF_MEMORY_H

/* Before anything is allocated. */
void handle_out_of_memory(void);
/* For each further thread that allocates much. */
void handle_out_of_memory_in_thread(void);

#endif
