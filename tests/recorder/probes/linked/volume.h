/* The sizes of the scenarios in volume.c, for the tests that count their calls. */
#ifndef TESTS_RECORDER_PROBES_LINKED_VOLUME_H
#define TESTS_RECORDER_PROBES_LINKED_VOLUME_H

enum {
    WORKERS = 16,
    TURNS_PER_WORKER = 250,
    CROWD = 1000, /* all alive at once */
    SHORT_LIVED_THREADS = 1000,
    LONG_RUN_ROUNDS = 40000 /* several times what a ring of 1M holds */
};

#endif
