/* Writes calls to the calling thread's lanes. The thread must be marked busy. */
#ifndef PRELOAD_WRITER_RECORD_H
#define PRELOAD_WRITER_RECORD_H

#include "preload/cuda/call.h"
#include "preload/writer/sites.h"

/* Opens the trace, and gives the thread its lanes, if that has not been done. */
bool record_is_on(void);

/* Before the real call. */
void record_entry(struct call *call);

void record_result(struct call *call, int result);

/* For a call that has already returned. */
void record_whole(struct call *call, int result);

/* For a record of the recorder's own, which is no part of the runtime call that the thread may be in. */
void record_own(struct call *call);

enum {
    NO_STREAM = -1
};

/*
 * A shorter way for the most frequent of them. It goes into the calls lane, with no stack and no duration.
 * The payload starts with a stream of `stream_device`, unless that is NO_STREAM. `size` is a multiple of 8.
 * record_is_on must be true.
 */
void record_instant(struct hook *hook, enum trace_op op, const void *payload, size_t size, int stream_device);

/*
 * Shorter still, within a routine epoch in which record_instant has been called, and no capture is open.
 * False, with nothing written, if the lane, the clock or the thread's context needs attention.
 */
bool record_instant_quickly(uint16_t api, enum trace_op op, const void *payload, size_t size,
                            int stream_device);

/*
 * In place of record_entry and record_result, for a launch that matches a pattern, outside ranges and
 * captures. The entry is NULL if the thread has no chunk of its own.
 */
struct call_head record_repeat_head(struct hook *hook, uint16_t context, uint32_t stack);
struct trace_call *record_repeat_entry(const struct call_head *head, struct match match,
                                       const struct trace_launch *launch);
void record_repeat_success(struct trace_call *record);

/* Encodes the call without recording it. Valid until the thread's next draft. */
const struct trace_call *record_draft(struct call *call);

/* For encoders: makes room for the record and returns its zeroed payload. Never fails. */
void *record_payload(struct call *call, size_t size);

/* The id of the hook's name in the trace. */
uint16_t record_api_id(struct hook *hook);

/* Whether this call is one that a CUDA runtime made, not the program. */
bool made_by_runtime(const struct call *call);

/* Takes back the thread's last record_entry, for a call that matters only if it never returns. */
void record_withdraw(struct call *call);

#endif
