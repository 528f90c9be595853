/* Which calls `dump` lists. A call must match one value of each kind that has any. */
#ifndef ANALYZER_VIEWS_DUMP_FILTER_H
#define ANALYZER_VIEWS_DUMP_FILTER_H

#include "analyzer/model/model.h"

enum filter_kind {
    FILTER_THREAD,
    FILTER_STREAM,
    FILTER_CALL,
    FILTER_ADDRESS,
};

#define FILTER_KIND_COUNT (FILTER_ADDRESS + 1)

struct filter_value {
    enum filter_kind kind;
    const char *text;
    enum {
        VALUE_NAME,
        VALUE_NUMBER,
        VALUE_HANDLE
    } form;
    uint64_t number;
    bool has_matched; /* some call, whatever the other filters made of that */
};

/* Keeps the address of `text`. False if that is no value of its kind. */
bool filter_parse(enum filter_kind kind, const char *text, struct filter_value *value);

/* `filter` holds struct filter_value. The model has just entered the call. */
bool filter_accepts_call(GArray *filter, struct model *model, const struct call *call);

/* Apart, since a new stream has no number until the call that makes it returns. `stream` may be NULL. */
bool filter_accepts_stream(GArray *filter, const struct call *call, const struct stream_label *stream);

#endif
