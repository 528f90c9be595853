/* The disassembler, for tests: only a binary in build/bin finds the checkout's own by itself. */
#ifndef TESTS_SUPPORT_NVDISASM_H
#define TESTS_SUPPORT_NVDISASM_H

/* Asserts that there is one. */
const char *nvdisasm_path(void);

/* These give the variable that chooses it, or a script that may go on to it as "$real". */
const char *with_nvdisasm(void);
const char *with_nvdisasm_script(const char *body);

#endif
