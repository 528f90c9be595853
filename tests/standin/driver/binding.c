// The functions, kernels and variables of loaded programs, each made when it is first asked for.
#include "module.h"

#include <string.h>

POOL(functions, struct binding, 1 << 14);
POOL(kernels, struct binding, 1 << 14);
POOL(variables, struct binding, 1 << 14);

static CUresult bind_symbol(struct binding **binding, struct pool *pool, struct program *program,
                            const char *name)
{
    const struct cubin_symbol *symbol = cubin_find(&program->cubin, name);
    if (!symbol || (symbol->kind == CUBIN_KERNEL) == (pool == &variables))
        return CUDA_ERROR_NOT_FOUND;
    for (*binding = NULL; (*binding = pool_next_owned(pool, program, *binding));)
        if ((*binding)->symbol == symbol)
            return CUDA_SUCCESS;
    *binding = pool_take(pool, program);
    if (!*binding)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*binding)->symbol = symbol;
    return CUDA_SUCCESS;
}

static CUresult get_code(void **handle, struct pool *pool, struct program *program, const char *name)
{
    struct binding *binding;
    TRY(bind_symbol(&binding, pool, program, name));
    return ANSWER(handle, binding);
}

static CUresult get_variable(CUdeviceptr *address, size_t *size, struct program *program, const char *name)
{
    const struct cubin_symbol *symbol = cubin_find(&program->cubin, name);
    bool managed = symbol && symbol->kind == CUBIN_MANAGED_VARIABLE;
    if (!symbol || (!managed && !program->slot.owner))
        return CUDA_ERROR_NOT_FOUND;
    // All contexts share a library's managed variables.
    if (managed && program->library)
        program = program->library;
    struct binding *variable;
    TRY(bind_symbol(&variable, &variables, program, name));
    if (!variable->address) {
        TRY(allocate(&variable->address, symbol->size, managed ? MEMORY_MANAGED : MEMORY_DEVICE,
                     program->slot.owner));
        if (symbol->initial_value)
            memcpy((void *)variable->address, symbol->initial_value, symbol->size);
        else
            memset((void *)variable->address, 0, symbol->size);
    }
    if (address)
        *address = variable->address;
    if (size)
        *size = symbol->size;
    return CUDA_SUCCESS;
}

void release_bindings(struct program *program)
{
    for (struct binding *variable = NULL; (variable = pool_next_owned(&variables, program, variable));)
        release_allocation(variable->address);
    pool_release_owned(&variables, program);
    pool_release_owned(&functions, program);
    pool_release_owned(&kernels, program);
}

static CUresult resolve_binding(struct binding **binding, const struct pool *pool, void *handle)
{
    *binding = handle;
    return pool_holds(pool, handle) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

const struct cubin_symbol *find_launchable(CUfunction function_or_kernel, CUcontext context)
{
    const struct binding *binding = (struct binding *)function_or_kernel;
    if (pool_holds(&kernels, binding))
        return binding->symbol;
    if (!pool_holds(&functions, binding))
        return NULL;
    const struct program *module = binding->slot.owner;
    return module->slot.owner == context ? binding->symbol : NULL;
}

static CUresult get_name(const char **name, const struct pool *pool, void *handle)
{
    struct binding *code;
    TRY(resolve_binding(&code, pool, handle));
    return ANSWER(name, code->symbol->name);
}

static CUresult get_owner(void **owner, const struct pool *pool, void *handle)
{
    struct binding *code;
    TRY(resolve_binding(&code, pool, handle));
    return ANSWER(owner, code->slot.owner);
}

static CUresult get_parameter(size_t *offset, size_t *size, size_t index, const struct pool *pool,
                              void *handle)
{
    struct binding *code;
    TRY(resolve_binding(&code, pool, handle));
    if (index >= code->symbol->parameter_count)
        return CUDA_ERROR_INVALID_VALUE;
    if (size)
        *size = code->symbol->parameters[index].size;
    return ANSWER(offset, code->symbol->parameters[index].offset);
}

ENTRY(cuModuleGetFunction, , 2000, NEEDS_CONTEXT, (CUfunction *, function), (CUmodule, handle),
      (const char *, name))
{
    struct program *module;
    TRY(resolve_module(&module, handle));
    return get_code((void **)function, &functions, module, name);
}

ENTRY(cuModuleGetGlobal, _v2, 3020, NEEDS_CONTEXT, (CUdeviceptr *, address), (size_t *, size),
      (CUmodule, handle), (const char *, name))
{
    struct program *module;
    TRY(resolve_module(&module, handle));
    return get_variable(address, size, module, name);
}

ENTRY(cuLibraryGetKernel, , 12000, NEEDS_INIT, (CUkernel *, kernel), (CUlibrary, handle),
      (const char *, name))
{
    struct program *library;
    TRY(resolve_library(&library, handle));
    return get_code((void **)kernel, &kernels, library, name);
}

ENTRY(cuLibraryGetGlobal, , 12000, NEEDS_CONTEXT, (CUdeviceptr *, address), (size_t *, size),
      (CUlibrary, handle), (const char *, name))
{
    struct program *library, *module;
    TRY(resolve_library(&library, handle));
    TRY(instantiate_library(&module, library));
    return get_variable(address, size, module, name);
}

ENTRY(cuLibraryGetManaged, , 12000, NEEDS_INIT, (CUdeviceptr *, address), (size_t *, size),
      (CUlibrary, handle), (const char *, name))
{
    struct program *library;
    TRY(resolve_library(&library, handle));
    return get_variable(address, size, library, name);
}

ENTRY(cuKernelGetFunction, , 12000, NEEDS_CONTEXT, (CUfunction *, function), (CUkernel, handle))
{
    struct binding *kernel;
    struct program *module;
    TRY(resolve_binding(&kernel, &kernels, handle));
    // As a real driver does when it has to load the kernel.
    if (setting("STANDIN_LOADING_WAITS", 0))
        TRY(wait_for_context(current_context()));
    TRY(instantiate_library(&module, kernel->slot.owner));
    return get_code((void **)function, &functions, module, kernel->symbol->name);
}

ENTRY(cuKernelGetLibrary, , 12050, NEEDS_INIT, (CUlibrary *, library), (CUkernel, kernel))
{
    return get_owner((void **)library, &kernels, kernel);
}

ENTRY(cuKernelGetName, , 12030, NEEDS_INIT, (const char **, name), (CUkernel, kernel))
{
    return get_name(name, &kernels, kernel);
}

ENTRY(cuKernelGetParamInfo, , 12040, NEEDS_INIT, (CUkernel, kernel), (size_t, index), (size_t *, offset),
      (size_t *, size))
{
    return get_parameter(offset, size, index, &kernels, kernel);
}

ENTRY(cuFuncGetModule, , 11000, NEEDS_INIT, (CUmodule *, module), (CUfunction, function))
{
    return get_owner((void **)module, &functions, function);
}

ENTRY(cuFuncGetName, , 12030, NEEDS_INIT, (const char **, name), (CUfunction, function))
{
    return get_name(name, &functions, function);
}

ENTRY(cuFuncGetParamInfo, , 12040, NEEDS_INIT, (CUfunction, function), (size_t, index), (size_t *, offset),
      (size_t *, size))
{
    return get_parameter(offset, size, index, &functions, function);
}

ENTRY(cuFuncGetAttribute, , 2020, NEEDS_CONTEXT, (int *, value), (CUfunction_attribute, attribute),
      (CUfunction, handle))
{
    static const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MAX_THREADS_PER_BLOCK,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = 32,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = 90,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = 90,
    };
    struct binding *function;
    TRY(resolve_binding(&function, &functions, handle));
    return attribute < CU_FUNC_ATTRIBUTE_MAX ? ANSWER(value, values[attribute]) : CUDA_ERROR_INVALID_VALUE;
}
