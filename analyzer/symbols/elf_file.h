/* An ELF file on this machine: its identity and its function symbols. */
#ifndef ANALYZER_SYMBOLS_ELF_FILE_H
#define ANALYZER_SYMBOLS_ELF_FILE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file;

struct build_id {
    const uint8_t *bytes;
    size_t size; /* 0 if there is none */
};

/* Whether it is in /proc or /sys, whose files look regular, though reading one may block or have effects. */
bool is_kernel_interface(const char *path);

/* NULL unless the path names a regular ELF file. It is mapped, not read, and keeps no descriptor. */
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

Elf *elf_file_handle(const struct elf_file *file);

struct build_id elf_file_build_id(const struct elf_file *file);
bool elf_file_has_build_id(const struct elf_file *file, struct build_id build_id);

/* The mangled name of the function that holds the address, or NULL. */
const char *elf_file_function_at(struct elf_file *file, uint64_t address);

#endif
