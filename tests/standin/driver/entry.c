// The way into the driver: the lock, look-up by name, versions and error names.
#include "../errors.h"
#include "driver.h"

#include <stdlib.h>
#include <string.h>

#undef cuGetProcAddress

pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
_Thread_local bool called_per_thread;
struct tools driver_tools;

// The linker's bounds of the section that ENTRY fills.
extern const struct entry __start_entries[] __attribute__((visibility("hidden")));
extern const struct entry __stop_entries[] __attribute__((visibility("hidden")));

CUresult driver_enter(enum need need, bool per_thread)
{
    if (need == NEEDS_NOTHING)
        return CUDA_SUCCESS;
    pthread_mutex_lock(&driver_lock);
    called_per_thread = per_thread;
    if (device_count == 0)
        return CUDA_ERROR_NOT_INITIALIZED;
    return need == NEEDS_CONTEXT ? check_context(current_context()) : CUDA_SUCCESS;
}

void driver_leave(enum need need)
{
    if (need != NEEDS_NOTHING)
        pthread_mutex_unlock(&driver_lock);
}

int setting(const char *variable, int fallback)
{
    const char *text = getenv(variable);
    return text && *text ? (int)strtol(text, NULL, 10) : fallback;
}

static int driver_version(void)
{
    return setting("STANDIN_DRIVER_VERSION", 13000);
}

static bool outranks(const struct entry *entry, const struct entry *other)
{
    return !other || entry->version > other->version ||
           (entry->version == other->version && entry->per_thread);
}

static CUresult look_up(const char *name, void **address, int version, cuuint64_t flags,
                        CUdriverProcAddressQueryResult *outcome)
{
    if (!name || !address || version > driver_version() ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    CUdriverProcAddressQueryResult miss = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    const struct entry *best = NULL;
    for (const struct entry *entry = __start_entries; entry < __stop_entries; entry++) {
        if (strcmp(entry->base_name, name) != 0 || entry->version > driver_version())
            continue;
        miss = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (entry->version <= version && (per_thread || !entry->per_thread) && outranks(entry, best))
            best = entry;
    }
    *address = best ? best->address : NULL;
    if (outcome)
        *outcome = best ? CU_GET_PROC_ADDRESS_SUCCESS : miss;
    return CUDA_SUCCESS;
}

ENTRY(cuGetProcAddress, , 11030, NEEDS_NOTHING, (const char *, name), (void **, address), (int, version),
      (cuuint64_t, flags))
{
    TRY(look_up(name, address, version, flags, NULL));
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

ENTRY(cuGetProcAddress, _v2, 12000, NEEDS_NOTHING, (const char *, name), (void **, address), (int, version),
      (cuuint64_t, flags), (CUdriverProcAddressQueryResult *, outcome))
{
    return look_up(name, address, version, flags, outcome);
}

ENTRY(cuGetExportTable, , 3000, NEEDS_NOTHING, (const void **, table), (const CUuuid *, id))
{
    if (!id || memcmp(id, TOOLS_TABLE_ID, sizeof *id) != 0)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(table, &driver_tools);
}

ENTRY(cuDriverGetVersion, , 2020, NEEDS_NOTHING, (int *, version))
{
    return ANSWER(version, driver_version());
}

ENTRY(cuGetErrorName, , 6000, NEEDS_NOTHING, (CUresult, status), (const char **, name))
{
    const struct error_text *text = find_error_text(status);
    TRY(ANSWER(name, text ? text->driver_name : NULL));
    return text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ENTRY(cuGetErrorString, , 6000, NEEDS_NOTHING, (CUresult, status), (const char **, description))
{
    const struct error_text *text = find_error_text(status);
    TRY(ANSWER(description, text ? text->description : NULL));
    return text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
