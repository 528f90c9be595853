/* What the driver answers. It is asked in another process, since a broken one may crash or hang. */
#ifndef ANALYZER_CLI_PROBE_H
#define ANALYZER_CLI_PROBE_H

#include <glib.h>
#include <stdbool.h>

/* Each string is NULL if the probe did not get that far. */
struct probe {
    char *driver, *cupti, *sanitizer; /* the paths of the libraries that were loaded */
    unsigned version;
    GPtrArray *gpus;
    char *problem;

    /* What the recorder's trace shows. */
    bool recorded, had_callbacks, measured;
};

/* Asks in this process, and prints each step and answer as it goes. */
void probe_print(void);

/* Runs `cudatrace doctor --probe`, under `recorder` unless that is NULL. */
struct probe *probe_run(const char *recorder, bool exact, unsigned seconds);
void probe_free(struct probe *probe);

#endif
