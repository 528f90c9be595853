#include "preload/cuda/code/images.h"

#include "preload/cuda/code/saved.h"
#include "preload/cuda/handle_epoch.h"
#include "preload/util/shared_map.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* An image is promised only during its callback, but copying a framework's would double their memory. */
enum {
    LARGEST_COPY = 2 << 20,
    MOST_COPIED_BYTES = 64 << 20
};

struct image {
    struct image *next;
    struct module_image loaded;
    uint64_t load;        /* the bracket that it was loaded in, or 0 */
    const void *module;   /* NULL until known */
    uint32_t orphaned_in; /* the handle epoch from which its unloading may go unreported, or 0 */
    unsigned char *copy;
    struct machine_code *codes;
    size_t code_count;
};

struct match {
    struct image *image;
    const struct machine_code *code;
    unsigned count;
    bool ambiguous;
};

static struct {
    pthread_mutex_t lock;
    struct image *first;
    size_t copied_bytes;
    uint64_t last_load;
    bool some_missed;
    bool some_unreported; /* their code was thought to be known otherwise */
    bool is_relayed;      /* callbacks come through the program's subscription */
} images = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The modules and libraries that were loaded with callbacks on, once others have been without. */
static struct shared_map reported = SHARED_MAP(1 << 16);

static THREAD_LOCAL uint64_t current_load;

static void discard(const struct module_image *gone)
{
    for (struct image **link = &images.first, *image; (image = *link);) {
        if (image->loaded.id != gone->id || image->loaded.context != gone->context) {
            link = &image->next;
            continue;
        }
        *link = image->next;
        if (image->copy)
            images.copied_bytes -= image->loaded.size;
        free(image->copy);
        free(image->codes);
        free(image);
    }
}

static void copy_if_small(struct image *image)
{
    size_t size = image->loaded.size;

    if (size > LARGEST_COPY || images.copied_bytes + size > MOST_COPIED_BYTES)
        return;
    image->copy = malloc(size);
    if (image->copy) {
        memcpy(image->copy, image->loaded.bytes, size);
        images.copied_bytes += size;
    }
}

void images_add(const struct module_image *loaded)
{
    size_t count;

    /* Held while indexing, so that a launch on another thread does not settle for a namesake. */
    pthread_mutex_lock(&images.lock);

    struct machine_code *codes = cubin_list_code(loaded->bytes, loaded->size, &count);
    struct image *image = codes ? malloc(sizeof *image) : NULL;
    discard(loaded); /* the id comes back after a reset */
    if (image) {
        *image = (struct image){.next = images.first,
                                .loaded = *loaded,
                                .load = current_load,
                                .codes = codes,
                                .code_count = count};
        copy_if_small(image);
        images.first = image;
    } else {
        images.some_missed = true;
        free(codes);
    }
    pthread_mutex_unlock(&images.lock);
}

void images_remove(const struct module_image *unloading)
{
    pthread_mutex_lock(&images.lock);
    discard(unloading);
    pthread_mutex_unlock(&images.lock);
}

void images_orphan(void)
{
    pthread_mutex_lock(&images.lock);
    for (struct image *image = images.first; image; image = image->next)
        image->orphaned_in = handle_epoch();
    pthread_mutex_unlock(&images.lock);
}

void images_set_relayed(bool is_relayed)
{
    pthread_mutex_lock(&images.lock);
    /* A CUPTI that is finalized may take along the bytes that were not copied. */
    for (struct image *image = images.first; image && images.is_relayed && !is_relayed; image = image->next)
        if (!image->orphaned_in || !image->copy)
            image->orphaned_in = image->copy ? handle_epoch() : UINT32_MAX;
    images.is_relayed = is_relayed;
    images.some_missed |= !is_relayed;
    pthread_mutex_unlock(&images.lock);
}

void images_begin_load(bool needs_report)
{
    if (needs_report)
        callbacks_demand(false);
    pthread_mutex_lock(&images.lock);
    current_load = ++images.last_load;
    images.some_missed |= needs_report && !callbacks_are_on() && !images.is_relayed;
    if (!needs_report)
        store_relaxed(&images.some_unreported, true);
    pthread_mutex_unlock(&images.lock);
}

void images_expect(const void *origin)
{
    if (load_relaxed(&images.some_unreported) && callbacks_are_on())
        shared_map_put(&reported, (uintptr_t)origin, &(bool){true}, sizeof(bool));
}

void images_end_load(const void *module)
{
    pthread_mutex_lock(&images.lock);
    for (struct image *image = images.first; image; image = image->next)
        if (image->load == current_load)
            image->module = module;
    pthread_mutex_unlock(&images.lock);
    current_load = 0;
}

/* Among the images of `module`, or among all if that is NULL. */
static struct match find_code(const void *module, uint64_t name_hash)
{
    struct match match = {0};

    for (struct image *image = images.first; image; image = image->next) {
        /* After an unload that no callback reported, its bytes may be gone, and its handle another's. */
        bool may_be_gone = image->orphaned_in && image->orphaned_in != handle_epoch();

        if (module && (image->module != module || may_be_gone))
            continue;
        for (const struct machine_code *code = image->codes; code < image->codes + image->code_count;
             code++) {
            if (code->name_hash != name_hash)
                continue;
            if (!match.count++) {
                match.image = image;
                match.code = code;
            }
            match.ambiguous |= may_be_gone || code->hash != match.code->hash;
        }
    }
    return match;
}

/* A name alone will do only if the kernel's own image must be among those reported. */
static struct match identify(const void *module, const void *origin, uint64_t name_hash)
{
    struct match match = module ? find_code(module, name_hash) : (struct match){0};

    if (match.count || images.some_missed ||
        (images.some_unreported && !shared_map_find(&reported, (uintptr_t)origin)))
        return match;
    match = find_code(NULL, name_hash);
    if (match.count == 1 && !match.ambiguous && module)
        match.image->module = module;
    return match;
}

static const unsigned char *bytes_of(const struct image *image)
{
    return image->copy ? image->copy : image->loaded.bytes;
}

void images_save_kernel(const void *module, const void *origin, const char *name, struct trace_kernel *kernel)
{
    pthread_mutex_lock(&images.lock);

    struct match match = identify(module, origin, cubin_name_hash(name));
    if (match.count && !match.ambiguous)
        save_code(match.code, bytes_of(match.image), kernel);
    pthread_mutex_unlock(&images.lock);
}

unsigned char *images_copy(const void *module, const char *name, code_filter *is_wanted)
{
    unsigned char *copy = NULL;

    pthread_mutex_lock(&images.lock);

    struct match match = find_code(module, cubin_name_hash(name));
    if (module && match.count == 1 && !match.ambiguous) {
        const unsigned char *bytes = bytes_of(match.image);
        size_t size = match.image->loaded.size;

        if (is_wanted(bytes, size, match.code) && (copy = malloc(size)))
            memcpy(copy, bytes, size);
    }
    pthread_mutex_unlock(&images.lock);
    return copy;
}
