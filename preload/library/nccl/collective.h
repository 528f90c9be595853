/* One call of NCCL: its record, and the bytes that it touches. */
#ifndef PRELOAD_LIBRARY_NCCL_COLLECTIVE_H
#define PRELOAD_LIBRARY_NCCL_COLLECTIVE_H

#include "preload/library/nccl/communicators.h"

struct collective {
    struct trace_collective record;
    struct communicator *communicator; /* NULL if the call has none, or none that is known */
    struct hook *hook;
    uint32_t stack;
};

/* Gives it the next number of its channel, unless it is captured, and writes it. */
void collective_record(struct collective *collective, struct caller caller);

/* Takes its number back. It must have been the last. */
void collective_withdraw(const struct collective *collective);

void collective_record_return(struct hook *hook, int status, bool is_withdrawn);

/* `first` is the call that the launch is recorded under. */
void collective_add_operands(const struct collective *collective, const struct collective *first,
                             struct operands *operands);

#endif
