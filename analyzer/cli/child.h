/* Runs the user's program the way a shell would. */
#ifndef ANALYZER_CLI_CHILD_H
#define ANALYZER_CLI_CHILD_H

#include <stdbool.h>

struct child_end {
    bool started;
    int status; /* its own; 128 plus a fatal signal; 127 if not found, 126 if it cannot start */
    int pid, wait_status;
};

/* Waits for the program, and passes on the signals that are sent to this process meanwhile. */
struct child_end run_child(char **argv, char **environment);

#endif
