#include "preload/writer/fork.h"

#include "preload/ring/ring.h"
#include "preload/state/define.h"
#include "preload/state/thread.h"

#include <unistd.h>

static struct {
    bool is_taken;
    pid_t process; /* set last */
    struct trace_call call;
} first_init;

void fork_note_init(const struct trace_call *init)
{
    if (__atomic_exchange_n(&first_init.is_taken, true, __ATOMIC_RELAXED))
        return;
    first_init.call = *init;
    define_keep_only_apis();
    store_release(&first_init.process, getpid());
}

bool fork_came_after_init(void)
{
    pid_t process = load_acquire(&first_init.process);

    return process && process != getpid();
}

/* Destructors let go of what the child inherited, whether or not it has any use for CUDA. */
bool fork_is_attempt(const struct call *call, int result)
{
    enum trace_op op = call->encoder->op, outermost = self.runtime.hook ? self.runtime.hook->encoder->op : op;

    return !op_is(outermost, OP_ENDS | OP_RECORDERS_OWN) &&
           (result || op_is(op, OP_CREATES | OP_QUEUES_WORK));
}

void fork_record_inherited_init(void)
{
    struct lane lane = {.kind = TRACE_LANE_CALLS}; /* never closed, so no wrap loses the record */
    const struct trace_call *init = &first_init.call;
    struct inherited {
        struct trace_call call;
        struct trace_handles handles;
    } *record = lane_reserve(&lane, sizeof *record);

    if (!record)
        return;
    *record = (struct inherited){{{sizeof *record / 8, TRACE_CALL, TRACE_OP_INHERITED_INIT},
                                  .api = init->api,
                                  .runtime_api = init->runtime_api,
                                  .thread = init->thread,
                                  .stack = init->stack,
                                  .entry = ring_stamp(),
                                  .time = wall_clock_ns(),
                                  .span = 1},
                                 {.object = first_init.process, .device = -1}};
    lane_commit(&lane, sizeof *record);
}
