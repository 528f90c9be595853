/* What has become of the process that wrote a trace. */
#ifndef ANALYZER_READ_ENDING_H
#define ANALYZER_READ_ENDING_H

#include "trace/format.h"

#include <stdbool.h>

enum process_state {
    PROCESS_EXITED,
    PROCESS_RUNNING, /* on this host, and it writes this very file */
    PROCESS_DIED,    /* it ended without running its exit handlers to their end */
    PROCESS_UNKNOWN, /* it had not exited when the file was last written, packed or copied */
};

extern const char *const process_state_names[];

struct ending {
    enum process_state state;
    bool may_be_written;
    uint64_t alive_time; /* the process lived until then at least; 0 if only its calls tell */
};

/* `fd` is the trace at `path`. A process that exits meanwhile adds its last flags to `header`. */
struct ending ending_find(int fd, const char *path, struct trace_header *header);

/* Keeps what is known in the header of a copy, which may be read anywhere and at any time. */
void ending_store(const struct ending *ending, struct trace_header *header);

/* If the raw trace at `path` is that of a child that has just ended, adds what only its parent knows. */
void ending_witness(const char *path, uint32_t pid, int wait_status);

#endif
