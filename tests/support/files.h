/* Where tests find what was built, and where they write. They run in the repository's root. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include <glib.h>

/* An absolute path in the build folder, such as that of "bin/cudatrace". */
char *built_path(const char *relative);

/* A new, empty folder. It is removed after the test, even one that crashed. */
char *scratch_folder(void);

/* The paths of a folder's entries; none if it does not exist. */
GPtrArray *list_folder(const char *folder);

/* The fixture behind scratch_folder. */
void scratch_create(void);
void scratch_remove(void);

#endif
