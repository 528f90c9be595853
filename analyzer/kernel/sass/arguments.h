/* Constant memory as one launch sees it: its dimensions and its arguments. */
#ifndef ANALYZER_KERNEL_SASS_ARGUMENTS_H
#define ANALYZER_KERNEL_SASS_ARGUMENTS_H

#include "analyzer/kernel/sass/derivation.h"
#include "analyzer/kernel/sass/value.h"
#include "trace/calls.h"
#include "trace/definitions.h"

/* Stands in for the stack pointer at entry, which only the driver knows. */
#define STACK_TOP 0xfff000U

struct argument_word {
    uint64_t value;
    int parameter; /* -1 if it does not lie within one */
    bool may_be_pointer;
    bool was_loaded; /* or named by an instruction that is not executed */
    bool moves;      /* it was read as a pointer, and other pointers may do as well */
    bool is_pinned;  /* they will not */
    bool kind_matters;
    uint64_t read_bits; /* those that were read as a number */
};

struct arguments {
    const struct trace_launch *launch;
    const unsigned char *bytes;
    unsigned architecture, base;
    unsigned word_count; /* a short last word follows them */
    bool are_all_pinned;
    struct argument_word *words; /* from 1, as in struct origin */
};

void arguments_init(struct arguments *arguments, const struct trace_kernel *kernel);

/* Notes that the code names this offset in bank 0. */
void arguments_mention(struct arguments *arguments, uint32_t offset);
void arguments_clear(struct arguments *arguments);

/* Up to four bytes of a constant bank. `offset` has no steps. */
struct value arguments_load(struct arguments *arguments, unsigned bank, struct value offset, unsigned size);

/* A pointer and what follows it. NULL unless they lie at that distance from the first argument. */
const unsigned char *arguments_read_map(struct arguments *arguments, uint32_t offset, unsigned size);

/* `word` may be POINTER_SEVERAL. */
void arguments_pin(struct arguments *arguments, unsigned word);

/* What has been read so far, as struct dependency. */
GArray *arguments_dependencies(const struct arguments *arguments);

/* Stricter than `may_be_pointer`, for a word that was not seen in an address. */
bool argument_resembles_pointer(const struct argument_word *word);

#endif
