#include "preload/cuda/code/binaries.h"

#include "preload/cuda/code/fatbin.h"
#include "preload/cuda/code/saved.h"
#include "preload/cuda/driver.h"
#include "preload/util/safe_read.h"
#include "preload/util/shared_map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_HANDLES = 1 << 18,
    /* cuBLASLt unpacks its cubins itself, several megabytes each, and does not preserve them. */
    MOST_COPIED_BYTES = 256 << 20,
    /* PyTorch's largest cubins unpack to 22 MB, and a new kernel is often from a recent one. */
    MOST_UNPACKED_BYTES = 64 << 20
};

struct binary {
    uint64_t serial; /* handles come back */
    struct packed_cubin packed;
    unsigned char *copy;        /* of the packed bytes, unless the program preserves them */
    struct machine_code *codes; /* NULL until a kernel is asked for */
    size_t code_count;
    unsigned char *unpacked;
    struct binary *used_before; /* among those that are unpacked */
};

struct instance {
    const void *library;
    uint64_t serial; /* of its binary; 0 if that is not held */
};

static struct {
    pthread_mutex_t lock;
    struct shared_map by_handle, instances_by_module, libraries_by_kernel_name;
    struct binary *last_used;
    size_t copied_bytes;
    uint64_t last_serial;
} binaries = {PTHREAD_MUTEX_INITIALIZER, SHARED_MAP(MOST_HANDLES), SHARED_MAP(MOST_HANDLES),
              SHARED_MAP(MOST_HANDLES), .last_used = NULL};

static THREAD_LOCAL struct binary *offered;

static void *value_of(struct shared_map *map, const void *handle)
{
    void *value = NULL;

    shared_map_get(map, (uintptr_t)handle, &value, sizeof value);
    return value;
}

static struct binary *find(const void *origin)
{
    return value_of(&binaries.by_handle, origin);
}

static void unlist(const struct binary *binary)
{
    struct binary **link = &binaries.last_used;

    while (*link && *link != binary)
        link = &(*link)->used_before;
    if (*link)
        *link = binary->used_before;
}

static void discard(struct binary *binary)
{
    if (!binary)
        return;
    if (binary->copy)
        __atomic_sub_fetch(&binaries.copied_bytes, binary->packed.size, __ATOMIC_RELAXED);
    free(binary->copy);
    free(binary->codes);
    free(binary->unpacked);
    free(binary);
}

void binaries_withdraw_offer(void)
{
    discard(offered);
    offered = NULL;
}

static bool take_copy(struct binary *binary)
{
    if (load_relaxed(&binaries.copied_bytes) + binary->packed.size > MOST_COPIED_BYTES ||
        !(binary->copy = safe_copy(binary->packed.bytes, binary->packed.size)))
        return false;
    binary->packed.bytes = binary->copy;
    __atomic_add_fetch(&binaries.copied_bytes, binary->packed.size, __ATOMIC_RELAXED);
    return true;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);

    return value && strcmp(value, "0") != 0;
}

bool binaries_offer(const void *image, bool is_preserved)
{
    unsigned architecture = driver_common_architecture();
    struct packed_cubin packed;

    /* Before CUDA 12.5, nothing leads from a kernel to its library. The variables rule out cubins. */
    if (!architecture || !driver()->cuKernelGetLibrary || is_set("CUDA_FORCE_PTX_JIT") ||
        is_set("CUDA_FORCE_JIT"))
        return false;

    enum fatbin_choice choice = fatbin_choose(image, architecture, &packed);
    if (choice != FATBIN_HAS_CUBIN)
        return choice == FATBIN_HAS_NOTHING;
    if (!(offered = calloc(1, sizeof *offered)))
        return false;
    offered->serial = __atomic_add_fetch(&binaries.last_serial, 1, __ATOMIC_RELAXED);
    offered->packed = packed;
    if (!is_preserved && !take_copy(offered))
        binaries_withdraw_offer();
    return offered;
}

/* Only a regular file is opened: a pipe would not give its bytes twice. */
bool binaries_offer_file(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;

    int cancel_state = hold_cancellation();
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    void *image = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (fd >= 0)
        close(fd);
    allow_cancellation(cancel_state);
    if (image == MAP_FAILED)
        return false;

    bool is_known = binaries_offer(image, false);
    munmap(image, status.st_size);
    return is_known;
}

void binaries_forget(const void *handle)
{
    pthread_mutex_lock(&binaries.lock);

    struct binary *binary = find(handle);
    shared_map_remove(&binaries.by_handle, (uintptr_t)handle);
    shared_map_remove(&binaries.instances_by_module, (uintptr_t)handle);
    unlist(binary);
    pthread_mutex_unlock(&binaries.lock);
    discard(binary);
}

/* A context takes its modules with it, and their handles come back. */
void binaries_loaded(const void *handle)
{
    binaries_forget(handle);
    if (!offered)
        return;
    shared_map_put(&binaries.by_handle, (uintptr_t)handle, &offered, sizeof(struct binary *));
    if (binaries_hold(handle))
        offered = NULL;
    binaries_withdraw_offer();
}

static uint64_t serial_of(const void *library)
{
    pthread_mutex_lock(&binaries.lock);

    const struct binary *binary = find(library);
    uint64_t serial = binary ? binary->serial : 0;
    pthread_mutex_unlock(&binaries.lock);
    return serial;
}

void binaries_note_module(const void *module, const void *library)
{
    struct instance instance = {library, serial_of(library)};

    shared_map_put(&binaries.instances_by_module, (uintptr_t)module, &instance, sizeof instance);
}

void binaries_note_kernel(void *handle)
{
    CUfunction function;
    CUmodule module;

    if (driver_resolve_function(handle, &function, &module) && function != handle)
        binaries_note_module(module, binaries_origin_of(handle, false));
}

void binaries_note_name(const char *name, const void *library)
{
    if (binaries_hold(library))
        shared_map_put(&binaries.libraries_by_kernel_name, cubin_name_hash(name), &library, sizeof library);
}

/* For a function that the driver made by itself, as for a graph's node. It confirms what the name suggests.
 */
static CUlibrary guess_library(void *function, CUmodule module)
{
    const char *name = NULL;
    CUmodule instance;

    if (!driver_answers(cuFuncGetName, &name, function) || !name)
        return NULL;

    CUlibrary library = value_of(&binaries.libraries_by_kernel_name, (const void *)cubin_name_hash(name));
    return binaries_hold(library) && driver_answers(cuLibraryGetModule, &instance, library) &&
                   instance == module
               ? library
               : NULL;
}

const void *binaries_origin_of(void *handle, bool is_function)
{
    struct instance known;
    CUlibrary library;
    CUmodule module;

    if (!is_function)
        return driver_answers(cuKernelGetLibrary, &library, handle) ? library : NULL;
    if (!driver_answers(cuFuncGetModule, &module, handle))
        return NULL;
    if (shared_map_get(&binaries.instances_by_module, (uintptr_t)module, &known, sizeof known) &&
        known.serial == serial_of(known.library))
        return known.library;
    library = binaries_hold(module) ? NULL : guess_library(handle, module);
    return library ? (const void *)library : module;
}

bool binaries_hold(const void *origin)
{
    return find(origin);
}

static void drop_least_recent(void)
{
    struct binary **link = &binaries.last_used->used_before;
    size_t bytes = binaries.last_used->packed.unpacked_size;

    while (*link && (bytes += (*link)->packed.unpacked_size) <= MOST_UNPACKED_BYTES)
        link = &(*link)->used_before;
    for (; *link; *link = (*link)->used_before) {
        free((*link)->unpacked);
        (*link)->unpacked = NULL;
    }
}

/* NULL if it is damaged. */
static const unsigned char *cubin_of(struct binary *binary)
{
    if (binary->copy && binary->packed.compression == UNCOMPRESSED)
        return binary->copy;
    if (!binary->unpacked && !(binary->unpacked = fatbin_unpack(&binary->packed)))
        return NULL;
    unlist(binary);
    binary->used_before = binaries.last_used;
    binaries.last_used = binary;
    drop_least_recent();
    return binary->unpacked;
}

static bool list_code(struct binary *binary)
{
    if (!binary->codes)
        binary->codes = cubin_list_code(cubin_of(binary), binary->packed.unpacked_size, &binary->code_count);
    return binary->codes;
}

/* NULL also if several have the name, as static kernels from several files can after linking. */
static const struct machine_code *code_named(const struct binary *binary, const char *name)
{
    uint64_t name_hash = cubin_name_hash(name);
    const struct machine_code *found = NULL;

    for (const struct machine_code *code = binary->codes; code < binary->codes + binary->code_count; code++) {
        if (code->name_hash != name_hash)
            continue;
        if (found && found->hash != code->hash)
            return NULL;
        found = code;
    }
    return found;
}

bool binaries_save_kernel(const void *origin, const char *name, struct trace_kernel *kernel)
{
    pthread_mutex_lock(&binaries.lock);

    struct binary *binary = find(origin);
    const struct machine_code *code = binary && list_code(binary) ? code_named(binary, name) : NULL;
    if (code)
        save_code(code, code_is_saved(code) ? NULL : cubin_of(binary), kernel);
    pthread_mutex_unlock(&binaries.lock);
    return code;
}
