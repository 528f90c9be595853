/* NVIDIA publishes only the wrapper's layout. The rest is as nvcc writes it and cuobjdump lists it. */
#include "preload/cuda/code/fatbin.h"

#include "preload/compression/lz4.h"
#include "preload/compression/zstd.h"
#include "preload/util/safe_read.h"

#include <elf.h>
#include <stdlib.h>

#define WRAPPER_MAGIC 0x466243b1
#define FATBIN_MAGIC  0xba55ed50

enum {
    PLAIN_WRAPPER = 1, /* any other version also lists parts, which the driver may compile and link */
    FATBIN_VERSION = 1,
    MEMBER_VERSION = 0x101,
    KIND_CUBIN = 2,
    MINORS_PER_MAJOR = 10,
    LONGEST_INERT_PTX = 1024,
    LARGEST_CUBIN = 1 << 30
};

enum member_flag {
    ANY_COMPRESSION = 0xf000,
    USES_LZ4 = 0x2000,
    USES_ZSTD = 0x8000,
    FOR_ONE_ARCHITECTURE = 0x100000, /* as sm_90a */
    FOR_ONE_FAMILY = 0x200000        /* as sm_100f */
};

struct wrapper {
    uint32_t magic, version;
    const void *fatbin;
};

struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
};

struct member {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size, options, code_version, architecture, name_offset, name_size;
    uint64_t flags, obfuscation_key, unpacked_size;
};

/* The best cubin so far, and what else the driver could use. */
struct survey {
    struct member best;
    const unsigned char *bytes;
    unsigned rank;
    bool is_tied, may_compile;
};

/* 0 if the GPU cannot run it. The newest wins, and then the one that is made for the fewest GPUs. */
static unsigned rank_of(const struct member *cubin, unsigned architecture)
{
    unsigned speciality = cubin->flags & FOR_ONE_ARCHITECTURE ? 2 : !!(cubin->flags & FOR_ONE_FAMILY);
    unsigned oldest =
        cubin->flags & FOR_ONE_ARCHITECTURE ? architecture : architecture - architecture % MINORS_PER_MAJOR;

    return oldest <= cubin->architecture && cubin->architecture <= architecture
               ? 3 * cubin->architecture + speciality
               : 0;
}

static void consider(struct survey *survey, const struct member *member, const unsigned char *bytes,
                     unsigned architecture)
{
    unsigned rank = member->kind == KIND_CUBIN ? rank_of(member, architecture) : 0;

    survey->may_compile |= member->kind != KIND_CUBIN && member->architecture <= architecture;
    if (rank > survey->rank)
        *survey = (struct survey){*member, bytes, rank, .may_compile = survey->may_compile};
    else if (rank == survey->rank)
        survey->is_tied = true;
}

static bool survey_members(const unsigned char *fatbin, unsigned architecture, struct survey *survey)
{
    struct fatbin_header header;
    struct member member;

    if (!safe_read(&header, fatbin, sizeof header) || header.magic != FATBIN_MAGIC ||
        header.version != FATBIN_VERSION)
        return false;
    for (uint64_t at = 0; at < header.size; at += member.header_size + member.size) {
        const unsigned char *place = fatbin + header.header_size + at;

        if (!safe_read(&member, place, sizeof member) || member.version != MEMBER_VERSION ||
            member.header_size < sizeof member || member.header_size > header.size - at ||
            member.size > header.size - at - member.header_size)
            return false;
        consider(survey, &member, place + member.header_size, architecture);
    }
    return true;
}

static bool describe_member(const struct member *member, const unsigned char *bytes,
                            struct packed_cubin *cubin)
{
    uint64_t compression = member->flags & ANY_COMPRESSION;

    *cubin = (struct packed_cubin){bytes, member->size, member->size, UNCOMPRESSED};
    if (compression == USES_LZ4 || compression == USES_ZSTD) {
        cubin->unpacked_size = member->unpacked_size;
        cubin->compression = compression == USES_LZ4 ? COMPRESSED_BY_LZ4 : COMPRESSED_BY_ZSTD;
    }
    return !member->obfuscation_key && (!compression || cubin->compression != UNCOMPRESSED) &&
           cubin->size <= LARGEST_CUBIN && cubin->unpacked_size <= LARGEST_CUBIN;
}

/* Only a cubin for the very architecture is sure to be preferred to PTX. */
static enum fatbin_choice choose_member(const void *fatbin, bool has_parts, unsigned architecture,
                                        struct packed_cubin *cubin)
{
    struct survey survey = {.may_compile = has_parts};

    if (!survey_members(fatbin, architecture, &survey) ||
        (survey.may_compile && survey.best.architecture != architecture))
        return FATBIN_IN_DOUBT;
    if (!survey.rank)
        return FATBIN_HAS_NOTHING;
    return !survey.is_tied && describe_member(&survey.best, survey.bytes, cubin) ? FATBIN_HAS_CUBIN
                                                                                 : FATBIN_IN_DOUBT;
}

/* Nobody is told its size, but the table of sections comes after their contents. */
static enum fatbin_choice choose_whole(const void *image, struct packed_cubin *cubin)
{
    Elf64_Ehdr header;

    if (!safe_read(&header, image, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_machine != EM_CUDA || header.e_type != ET_EXEC || !header.e_shnum ||
        header.e_shoff > LARGEST_CUBIN)
        return FATBIN_IN_DOUBT;

    size_t size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
    *cubin = (struct packed_cubin){image, size, size, UNCOMPRESSED};
    return FATBIN_HAS_CUBIN;
}

/* Libraries load such a kernel to learn whether the driver can compile. Every access in PTX has brackets. */
static bool is_inert_ptx(const char *image)
{
    char text[LONGEST_INERT_PTX + 1] = "";
    size_t in_first_page = HOST_PAGE_BYTES - (uintptr_t)image % HOST_PAGE_BYTES;

    /* The text may end with its page. */
    if (!safe_read(text, image, LONGEST_INERT_PTX) &&
        (in_first_page >= LONGEST_INERT_PTX || !safe_read(text, image, in_first_page)))
        return false;
    return strlen(text) < LONGEST_INERT_PTX && strstr(text, ".version") && !strstr(text, ".param") &&
           !strchr(text, '[');
}

enum fatbin_choice fatbin_choose(const void *image, unsigned architecture, struct packed_cubin *cubin)
{
    struct wrapper start;

    if (!safe_read(&start, image, sizeof start))
        return FATBIN_IN_DOUBT;
    if (start.magic == WRAPPER_MAGIC)
        return choose_member(start.fatbin, start.version != PLAIN_WRAPPER, architecture, cubin);
    if (start.magic == FATBIN_MAGIC)
        return choose_member(image, false, architecture, cubin);
    return is_inert_ptx(image) ? FATBIN_HAS_NOTHING : choose_whole(image, cubin);
}

unsigned char *fatbin_unpack(const struct packed_cubin *cubin)
{
    unsigned char *packed = safe_copy(cubin->bytes, cubin->size);

    if (!packed || cubin->compression == UNCOMPRESSED)
        return packed;

    struct input input = {packed, cubin->size};
    struct output output = {malloc(cubin->unpacked_size), .size = cubin->unpacked_size};
    bool is_sound =
        output.bytes && (cubin->compression == COMPRESSED_BY_LZ4 ? lz4_decode : zstd_decode)(input, output);

    free(packed);
    if (is_sound)
        return output.bytes;
    free(output.bytes);
    return NULL;
}
