#include "analyzer/findings/framework_fixes.h"

#include "analyzer/symbols/origin.h"
#include "analyzer/symbols/packages.h"

struct wording {
    const char *fix; /* $1 and $2 stand for the streams of the first two sites */
    const char *steps[2];
};

#define WHICH_IS_WHICH ", with later = $1 and earlier = $2"

static const struct {
    const char *rule; /* or kind */
    enum remedy_kind remedy;
    struct wording in[FRAMEWORK_OTHER];
} fixes[] = {
    {"unsynchronized-kernel",
     REMEDY_EVENT,
     {[FRAMEWORK_PYTORCH] =
          {"call later.wait_stream(earlier) before the first line above" WHICH_IS_WHICH
           "; to wait for less, record an event after the second line and pass it to later.wait_event",
           {"record", "wait_stream"}},
      [FRAMEWORK_CUPY] = {"call later.wait_event(earlier.record()) before the first line above" WHICH_IS_WHICH
                          "; or run both on one stream",
                          {"record", "wait_event"}}}},
    {"cross-thread",
     REMEDY_HAND_OVER,
     {[FRAMEWORK_PYTORCH] = {"call earlier.synchronize() before the tensor is handed to the other thread, or "
                             "later.wait_stream(earlier) once that has it" WHICH_IS_WHICH,
                             {"synchronize"}},
      [FRAMEWORK_CUPY] = {"call earlier.synchronize() before the array is handed to the other thread, or "
                          "later.wait_event(earlier.record()) once that has it" WHICH_IS_WHICH,
                          {"synchronize"}}}},
    {"unsynchronized-kernel",
     REMEDY_DEPENDENCY,
     {[FRAMEWORK_PYTORCH] =
          {"while capturing, make the first line's stream wait for the second's with wait_stream"},
      [FRAMEWORK_CUPY] = {"while capturing, make the first line's stream wait for the second's with "
                          "wait_event(stream.record())"}}},
    {"free-while-in-use",
     REMEDY_EVENT,
     {[FRAMEWORK_PYTORCH] =
          {"call tensor.record_stream(stream) before the last reference goes, with stream = $2",
           {"record_stream", "last reference"}},
      [FRAMEWORK_CUPY] =
          {"keep the array until later.wait_event(earlier.record()) has been called" WHICH_IS_WHICH,
           {"record", "wait_event"}}}},
    {"host-access",
     REMEDY_WAIT,
     {[FRAMEWORK_PYTORCH] = {"call stream.synchronize() before the CPU touches the tensor, with stream = $2; "
                             "a copy with non_blocking=True returns before it is done",
                             {"synchronize"}},
      [FRAMEWORK_CUPY] = {"call stream.synchronize() before the CPU touches the array, with stream = $2",
                          {"synchronize"}}}},
    {"pageable-copy",
     REMEDY_BEFORE,
     {[FRAMEWORK_PYTORCH] = {"pin the CPU's tensor, with tensor.pin_memory() or pin_memory=True",
                             {"pin_memory"}},
      [FRAMEWORK_CUPY] = {"allocate the CPU's array with cupyx.empty_pinned", {"empty_pinned"}}}},
    {"wrong-device",
     REMEDY_THREAD_START,
     {[FRAMEWORK_PYTORCH] =
          {"call torch.cuda.set_device at the start of the thread; each thread begins on device 0",
           {"set_device"}},
      [FRAMEWORK_CUPY] =
          {"call cupy.cuda.Device(number).use() at the start of the thread; each thread begins on device 0",
           {"use"}}}},
};

static const struct wording after_collective = {
    "call handle.wait() before the first line above, on the handle that the collective returned; if it has "
    "none, call later.wait_stream(earlier)" WHICH_IS_WHICH,
    {"collective", "handle.wait()"}};

static const struct finding_site *site_at(const struct finding *finding, guint index)
{
    return index < finding->sites->len ? &g_array_index(finding->sites, struct finding_site, index) : NULL;
}

static enum framework framework_of(struct symbols *symbols, const struct finding_site *site)
{
    const struct frame *caller = site ? symbols_native_caller(symbols, site->site.stack) : NULL;

    if (!caller || !(caller->is_library_by_trace || frame_framework(caller)))
        return FRAMEWORK_NONE;

    enum framework framework = stack_framework(symbols_stack(symbols, site->site.stack));

    return framework == FRAMEWORK_OTHER ? FRAMEWORK_NONE : framework;
}

static bool is_collective(struct symbols *symbols, const struct finding_site *site)
{
    const struct frame *caller = site ? symbols_native_caller(symbols, site->site.stack) : NULL;

    return caller && (file_name_has_any_prefix(caller->module, (const char *[]){"libnccl", NULL}) ||
                      g_str_has_prefix(symbols_recorded_call_name(symbols, &site->site), "nccl"));
}

static void reword(struct finding *finding, const struct wording *wording)
{
    GString *fix = g_string_new(NULL);

    for (const char *at = wording->fix; *at; at++) {
        if (*at == '$') {
            const struct finding_site *site = site_at(finding, *++at - '1');

            g_string_append(fix, site && site->place ? site->place : "its stream");
        } else {
            g_string_append_c(fix, *at);
        }
    }
    g_free(finding->fix);
    finding->fix = g_string_free(fix, FALSE);
    finding->remedy = (struct remedy){finding->remedy.kind, {wording->steps[0], wording->steps[1]}};
}

void translate_fix(struct symbols *symbols, struct finding *finding)
{
    enum framework framework = framework_of(symbols, site_at(finding, 0));

    if (!framework)
        framework = framework_of(symbols, site_at(finding, 1));
    if (!framework || finding->has_framework_fix || !trace_has_python_frames(symbols_trace(symbols)))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(fixes); i++) {
        if (fixes[i].remedy != finding->remedy.kind || !rule_goes_by(finding->rule, fixes[i].rule))
            continue;

        bool needs_handle =
            framework == FRAMEWORK_PYTORCH && rules[finding->rule].kind == KIND_UNSYNCHRONIZED_KERNEL &&
            finding->remedy.kind == REMEDY_EVENT && is_collective(symbols, site_at(finding, 1));

        reword(finding, needs_handle ? &after_collective : &fixes[i].in[framework]);
        return;
    }
}
