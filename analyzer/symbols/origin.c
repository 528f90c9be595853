#include "analyzer/symbols/origin.h"

#include "analyzer/symbols/demangle.h"
#include "trace/nvidia.h"
#include "trace/script.h"

#include <string.h>

static const char *const markers[] = {ORIGIN_TOOLKIT_MARKER, ORIGIN_SYSTEM_MARKER, NULL};
static const char *const package_folders[] = {"/site-packages/", "/dist-packages/", NULL};

static const char *const system_modules[] = {
    "libc.so",   "libc-2.", "libpthread", "libdl.so", "libdl-2.",   "ld-linux", "ld-2.",
    "libstdc++", "libc++",  "libgcc_s",   "libgomp",  "libomp",     "libffi",   "libpython",
    "python2",   "python3", "libtorch",   "libc10",   "linux-vdso", NULL,
};

static const char *const nvidia_modules[] = {NVIDIA_LIBRARIES, NULL};

static const char *const system_source_roots[] = {"/usr/include/", "/usr/lib/", NULL};

static const char *const library_source_folders[] = {
    "/include/c++/",         "/lib/gcc/",       "/lib/clang/",
    "-linux/include/",       "/cuda/include/",  "/include/crt/",
    "/include/cccl/",        "/include/cub/",   "/include/thrust/",
    "/sysroot/usr/include/", ".cudafe1.stub.c", NULL,
};

static const char *const toolkit_headers[] = {"cuda_runtime.h", "cuda_runtime_api.h", NULL};
static const char *const library_namespaces[] = {
    "std::", "__gnu_cxx::", "thrust::", "cub::", "cuda::std::", NULL};

const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; text && *prefixes; prefixes++)
        if (g_str_has_prefix(text, *prefixes))
            return true;
    return false;
}

bool file_name_has_any_prefix(const char *path, const char *const *prefixes)
{
    return path && has_any_prefix(path_file_name(path), prefixes);
}

static bool contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}

const char *path_in_packages(const char *path)
{
    for (const char *const *folder = package_folders; *folder; folder++) {
        const char *found = g_strrstr(path, *folder);

        if (found)
            return found + strlen(*folder);
    }
    return NULL;
}

static bool is_marked_or_packaged(const char *path)
{
    return has_any_prefix(path, markers) || path_in_packages(path);
}

bool module_is_nvidias(const char *path)
{
    return file_name_has_any_prefix(path, nvidia_modules);
}

bool module_is_library(const char *path)
{
    return is_marked_or_packaged(path) || file_name_has_any_prefix(path, system_modules) ||
           module_is_nvidias(path) || strcmp(path_file_name(path), "python") == 0 ||
           strstr(path, "/lib-dynload/");
}

bool source_is_library(const char *path)
{
    return is_marked_or_packaged(path) || has_any_prefix(path, system_source_roots) ||
           contains_any(path, library_source_folders) || file_name_has_any_prefix(path, toolkit_headers);
}

bool frame_is_library(const struct frame *frame)
{
    if (frame->is_script)
        return frame->file && (has_any_prefix(frame->file, markers) || script_is_library(frame->file));
    if (frame->module && module_is_library(frame->module))
        return true;
    if (frame->file)
        return source_is_library(frame->file);
    if (!frame->function)
        return false;

    /* Without lines, a template such as std::thread's may hold the user's lambda, inlined. */
    g_autofree char *name = name_without_signature(frame->function);
    return has_any_prefix(name, library_namespaces) && !g_str_has_suffix(name, "::_M_run");
}
