/*
 * The device code that the program hands to the driver, by module or library. Reading kernels from here needs
 * no callbacks, whose mere presence slows every launch.
 */
#ifndef PRELOAD_CUDA_CODE_BINARIES_H
#define PRELOAD_CUDA_CODE_BINARIES_H

#include "preload/util/base.h"
#include "trace/definitions.h"

/*
 * Before a load. False if only callbacks can tell what the driver makes of it. `is_preserved` is the
 * program's promise that the image stays until it is unloaded.
 */
bool binaries_offer(const void *image, bool is_preserved);
bool binaries_offer_file(const char *path);

/* An offer outlives a load that fails, so this comes before each. */
void binaries_withdraw_offer(void);

/* After a load that succeeded, whether or not the thread made an offer for it. */
void binaries_loaded(const void *handle);

void binaries_forget(const void *handle);

/* A library has a module in each context. */
void binaries_note_module(const void *module, const void *library);
/* The same for the current context's module of a CUkernel, which this loads. A CUfunction is passed over. */
void binaries_note_kernel(void *handle);
/* The program has taken a kernel of that name from the library. */
void binaries_note_name(const char *name, const void *library);

/* The module or library, as the program loaded it, that a CUfunction or CUkernel is from; or NULL. */
const void *binaries_origin_of(void *handle, bool is_function);

bool binaries_hold(const void *origin);

/* Puts the kernel's code in the trace, and says so in `kernel`. False if it is not found. */
bool binaries_save_kernel(const void *origin, const char *name, struct trace_kernel *kernel);

#endif
