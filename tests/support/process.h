/* Runs a program to its end. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

/* A NULL-terminated list. */
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    KILLED_BY = 128
};

struct outcome {
    int status; /* the exit status, or KILLED_BY plus the signal */
    char *output, *errors;
};

/*
 * The environment holds only PATH and `variables` ("NAME=value"; the last one wins), so that the
 * developer's own settings cannot change a test. `variables` and the working `folder` may be NULL.
 */
struct outcome run_program(const char *const *arguments, const char *const *variables, const char *folder);

#endif
