// Loading and unloading of modules and libraries.
#include "module.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

POOL(modules, struct program, 1 << 12);
POOL(libraries, struct program, 1 << 12);

static CUresult resolve_program(struct program **program, const struct pool *pool, void *handle)
{
    *program = handle;
    return pool_holds(pool, handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult resolve_library(struct program **library, CUlibrary handle)
{
    return resolve_program(library, &libraries, handle);
}

CUresult resolve_module(struct program **module, CUmodule handle)
{
    return resolve_program(module, &modules, handle);
}

// Under the driver's lock, so that no other thread uses the module first. It names no CUmodule.
static void announce(const struct program *module, CUpti_CallbackId event)
{
    CUpti_ModuleResourceData image = {.moduleId = module - modules_slots + 1,
                                      .cubinSize = module->cubin.size,
                                      .pCubin = module->cubin.bytes};
    CUpti_ResourceData resource = {.context = module->slot.owner, .resourceDescriptor = &image};
    tools_notify(&driver_tools, CUPTI_CB_DOMAIN_RESOURCE, event, &resource);
}

CUresult instantiate_library(struct program **module, struct program *library)
{
    for (*module = NULL; (*module = pool_next_owned(&modules, current_context(), *module));)
        if ((*module)->library == library)
            return CUDA_SUCCESS;
    *module = pool_take(&modules, current_context());
    if (!*module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*module)->cubin = library->cubin;
    (*module)->library = library;
    announce(*module, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    return CUDA_SUCCESS;
}

static CUresult load(struct pool *pool, void **handle, const void *image)
{
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct cubin cubin;
    TRY(cubin_read(&cubin, image));
    struct program *program = pool_take(pool, pool == &modules ? current_context() : NULL);
    if (!program) {
        cubin_free(&cubin);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    program->cubin = cubin;
    if (pool == &modules)
        announce(program, CUPTI_CBID_RESOURCE_MODULE_LOADED);
    *handle = program;
    return CUDA_SUCCESS;
}

static CUresult load_file(struct pool *pool, void **handle, const char *path)
{
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return CUDA_ERROR_FILE_NOT_FOUND;
    size_t size = lseek(file, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED)
        return CUDA_ERROR_INVALID_IMAGE;
    CUresult status = load(pool, handle, image);
    munmap(image, size);
    return status;
}

static void unload(struct pool *pool, struct program *program)
{
    if (pool == &modules)
        announce(program, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
    release_bindings(program);
    if (!program->library)
        cubin_free(&program->cubin);
    pool_release(pool, program);
}

void release_modules(CUcontext context)
{
    for (struct program *module = NULL; (module = pool_next_owned(&modules, context, module));)
        unload(&modules, module);
}

ENTRY(cuModuleLoad, , 2000, NEEDS_CONTEXT, (CUmodule *, module), (const char *, path))
{
    return load_file(&modules, (void **)module, path);
}

ENTRY(cuModuleLoadData, , 2000, NEEDS_CONTEXT, (CUmodule *, module), (const void *, image))
{
    return load(&modules, (void **)module, image);
}

ENTRY(cuModuleLoadDataEx, , 2010, NEEDS_CONTEXT, (CUmodule *, module), (const void *, image),
      (unsigned, option_count), (CUjit_option *, options), (void **, values))
{
    return load(&modules, (void **)module, image);
}

ENTRY(cuModuleLoadFatBinary, , 2000, NEEDS_CONTEXT, (CUmodule *, module), (const void *, fatbin))
{
    return load(&modules, (void **)module, fatbin);
}

ENTRY(cuModuleUnload, , 2000, NEEDS_CONTEXT, (CUmodule, handle))
{
    struct program *module;
    TRY(resolve_module(&module, handle));
    unload(&modules, module);
    return CUDA_SUCCESS;
}

#define LIBRARY_OPTIONS                                                                                      \
    (CUjit_option *, jit_options), (void **, jit_values), (unsigned, jit_count),                             \
        (CUlibraryOption *, options), (void **, values), (unsigned, count)

ENTRY(cuLibraryLoadData, , 12000, NEEDS_INIT, (CUlibrary *, library), (const void *, image), LIBRARY_OPTIONS)
{
    return load(&libraries, (void **)library, image);
}

ENTRY(cuLibraryLoadFromFile, , 12000, NEEDS_INIT, (CUlibrary *, library), (const char *, path),
      LIBRARY_OPTIONS)
{
    return load_file(&libraries, (void **)library, path);
}

ENTRY(cuLibraryUnload, , 12000, NEEDS_INIT, (CUlibrary, handle))
{
    struct program *library;
    TRY(resolve_library(&library, handle));
    for (size_t i = 0; i < modules.used; i++)
        if (modules_slots[i].slot.live && modules_slots[i].library == library)
            unload(&modules, &modules_slots[i]);
    unload(&libraries, library);
    return CUDA_SUCCESS;
}

ENTRY(cuLibraryGetModule, , 12000, NEEDS_CONTEXT, (CUmodule *, answer), (CUlibrary, handle))
{
    struct program *library, *module;
    TRY(resolve_library(&library, handle));
    TRY(instantiate_library(&module, library));
    return ANSWER(answer, (CUmodule)module);
}
