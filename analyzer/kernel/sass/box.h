/* A set of threads that is executed as one: every combination of a few counters. */
#ifndef ANALYZER_KERNEL_SASS_BOX_H
#define ANALYZER_KERNEL_SASS_BOX_H

#include <stdbool.h>
#include <stdint.h>

enum {
    AXES = 6, /* threadIdx, then blockIdx */
    MOST_VARIABLES = 7,
};

/* Runs from 0 to count - 1, and each step adds `stride` to one axis. */
struct variable {
    uint32_t count, stride;
    unsigned axis;
};

struct box {
    uint32_t first[AXES];
    unsigned count;
    struct variable variables[MOST_VARIABLES];
};

enum split_kind {
    SPLIT_AT_BOUNDARY, /* the one place where a comparison changes */
    SPLIT_SOMEWHERE,
    SPLIT_INTO_DIGITS, /* replace the variable by its quotient and remainder by `at` */
};

struct split {
    uint32_t at;
    uint8_t variable, kind;
} __attribute__((packed));

struct box box_of_launch(const uint32_t block[3], const uint32_t grid[3]);

/* Gives one or two boxes that hold the same threads, lower indexes first. */
unsigned box_split(const struct box *box, struct split split, struct box parts[2]);

double box_volume(const struct box *box);

#endif
