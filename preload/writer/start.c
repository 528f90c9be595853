#include "preload/writer/start.h"

#include "preload/nvtx/object_names.h"
#include "preload/ring/truncation.h"
#include "preload/state/compact.h"
#include "preload/state/define.h"
#include "preload/util/routine.h"
#include "preload/util/settings.h"
#include "preload/writer/fork.h"
#include "preload/writer/workspace.h"
#include "trace/collective.h"
#include "trace/launchers.h"

#include <stdlib.h>

static bool exiting;

bool process_is_exiting(void)
{
    return load_relaxed(&exiting);
}

static void note_process_exit(int status, void *unused)
{
    (void)unused;
    store_relaxed(&exiting, true);
    routine_interrupt();
    if (ring_is_mapped())
        ring_set_flag(TRACE_FILE_EXITED | (status & UINT8_MAX ? TRACE_FILE_FAILED : 0));
}

static void describe_job(void)
{
    struct job_place place = job_place();
    struct trace_job job = {.size = place.size, .local_size = place.local_size};

    ring_header()->rank_plus_one = place.rank_plus_one;
    if (place.size)
        define(TRACE_JOB, &job, sizeof job, "", 0);
}

static void open_trace(void)
{
    const struct settings *settings = settings_get();

    define_reset();
    workspace_reset();
    if (!ring_open(settings->folder, settings->max_size, compact_state))
        return;
    truncation_catch();
    describe_job();
    define_inherited();
    names_catch_up();
    on_exit(note_process_exit, NULL);
    if (settings->exact)
        ring_set_flag(TRACE_FILE_EXACT);
    if (fork_came_after_init())
        fork_record_inherited_init();
}

bool start_recording(void (*at_thread_exit)(void))
{
    int cancel_state = hold_cancellation();
    ring_once_per_process(open_trace);
    allow_cancellation(cancel_state);
    if (ring_is_open() && !workspace_is_current() && !workspace_attach(at_thread_exit))
        ring_stop("out of memory");
    return ring_is_open();
}
