/* An ELF file on this machine: its identity and its function symbols. */
#ifndef ANALYZER_SYMBOLS_ELF_FILE_H
#define ANALYZER_SYMBOLS_ELF_FILE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file;

/* NULL unless the path names a regular ELF file. */
struct elf_file *elf_file_open(const char *path);
void elf_file_close(struct elf_file *file);

Elf *elf_file_handle(const struct elf_file *file);

/* A file without a build id has one of size 0. */
bool elf_file_has_build_id(const struct elf_file *file, const uint8_t *build_id, size_t size);

/* The mangled name of the function that holds the address, or NULL. */
const char *elf_file_function_at(struct elf_file *file, uint64_t address);

#endif
