/* The sample kernels as the host runs them, which tells what they really touch. */
#ifndef TESTS_KERNELS_KERNELS_H
#define TESTS_KERNELS_KERNELS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bundle {
    int first, second; /* side by side they look like a low address */
    int *c;
    int table[4];
    int *pair[2]; /* a and b again */
};

/* Every sample has these parameters. */
struct sample_arguments {
    int *a, *b;
    int n, m;
    long long k;
    struct bundle s;
};

struct triple {
    unsigned x, y, z;
};

struct sample_thread {
    struct triple thread, block, block_size, grid_size;
};

struct sample {
    const char *name;
    const char *expected; /* for the first launch, in the notation of tests/analyzer/kernel/sass_samples.c */
    void (*run)(int *a, int *b, int n, int m, long long k, struct bundle s);
};

enum sample_access {
    SAMPLE_READ = 1,
    SAMPLE_ATOMIC,
    SAMPLE_WRITE,
};

extern struct sample_thread sample_thread;

void sample_register(struct sample sample);

/* Stands in for memory, and gives what a load finds there. */
int sample_touch(const volatile void *address, size_t size, enum sample_access access);

#ifdef __cplusplus
}
#endif

#endif
