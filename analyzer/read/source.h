/* What the readers of raw and packed files have in common. */
#ifndef ANALYZER_READ_SOURCE_H
#define ANALYZER_READ_SOURCE_H

#include "analyzer/read/definitions.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

struct trace_file {
    int fd;
    uint64_t size;               /* when it was opened */
    _Atomic float fraction_read; /* a source sets it now and then, never for each call */
    struct trace_facts facts;
    struct definitions definitions;
};

struct source {
    /*
     * Checks the whole file, loads its definitions and sets `damaged`. Gives a reader that must be
     * rewound before use, or NULL if the file is corrupt in a place that cannot be told.
     */
    void *(*open)(struct trace_file *file);
    void (*rewind)(void *reader);
    /* A sound call, valid until the next one is asked for, or NULL. */
    const struct trace_record *(*next)(void *reader);
    void (*close)(void *reader);
};

extern const struct source raw_source, packed_source;

/* Gives the number of bytes read: an I/O error looks like a file that ends there. */
static inline size_t read_at(const struct trace_file *file, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;

    while (done < size) {
        ssize_t count = pread(file->fd, (char *)buffer + done, size - done, (off_t)(offset + done));

        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            break;
    }
    return done;
}

#endif
