// ci/package puts a copy of this in bin/ for each program of a release, and the program itself in lib/rerunproof/.
// It starts the program with the newer of two C libraries: the system's, or the release's, which this is built
// with. Whatever the system adds to the process, such as libfaketime or libduckdb, works with that one.
#define _GNU_SOURCE
#include <err.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kCannotRun = 3 };

#define TEXT(...)                                                \
  __extension__({                                                \
    char* text = NULL;                                           \
    if (asprintf(&text, __VA_ARGS__) < 0) err(kCannotRun, NULL); \
    text;                                                        \
  })

int main(int count, char** words) {
  char* folder = realpath("/proc/self/exe", NULL);
  if (folder == NULL) err(kCannotRun, "cannot read /proc/self/exe");
  char* slash = strrchr(folder, '/');
  *slash = '\0';
  char* program = TEXT("%s/../lib/rerunproof/%s", folder, slash + 1);
  if (strverscmp(gnu_get_libc_version(), TEXT("%d.%d", __GLIBC__, __GLIBC_MINOR__)) >= 0) {
    execv(program, words);
    err(kCannotRun, "cannot start %s", program);
  }

  // The loader is told by options, since a variable would reach the pipeline too. An empty entry in its path would
  // stand for the working folder.
  char* glibc = TEXT("%s/../lib/rerunproof/glibc", folder);
  const char* given = getenv("LD_LIBRARY_PATH");
  char* path = given != NULL && *given != '\0' ? TEXT("%s:%s", glibc, given) : glibc;
  char* first[] = {TEXT("%s/ld.so", glibc), "--library-path", path, "--argv0", words[0], program};
  char* all[sizeof first / sizeof *first + count];
  memcpy(mempcpy(all, first, sizeof first), words + 1, count * sizeof *words);
  execv(all[0], all);
  err(kCannotRun, "cannot start %s", all[0]);
}

// The C library's function of this name would ask for glibc 2.34, and does nothing that this program needs.
int __libc_start_main(void* unused, int count, char** words) {
  (void)unused;
  exit(main(count, words));
}
