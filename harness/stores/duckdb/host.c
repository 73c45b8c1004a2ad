// rerunproof-duckdb: loads libduckdb and runs statements for the harness, over the socket that is its standard input.
// It is a process of its own, in C, for two reasons: libduckdb may need a newer C++ library than the harness has
// loaded, and a damaged file that crashes DuckDB must not end the run. host.h has the protocol.
#define _GNU_SOURCE
#include "host.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The part of DuckDB's C API that is used. Handles are opaque pointers, and a status of 0 is success.
typedef void* Handle;
typedef struct {
  uint64_t opaque[6];
} Result;
typedef struct {
  uint32_t length;
  char prefix[4];  // Up to 12 bytes are stored in place, from here on.
  const char* data;
} String;
enum { kInlineLength = 12, kVarchar = 17, kBlob = 18 };
static const int kEightByteTypes[] = {5, 11, 12, 20, 21, 22, 31};  // BIGINT, DOUBLE and the timestamps.

#define DUCKDB_FUNCTIONS(X)                                \
  X(int, create_config, (Handle*))                         \
  X(int, set_config, (Handle, const char*, const char*))   \
  X(void, destroy_config, (Handle*))                       \
  X(int, open_ext, (const char*, Handle*, Handle, char**)) \
  X(void, close, (Handle*))                                \
  X(int, connect, (Handle, Handle*))                       \
  X(void, disconnect, (Handle*))                           \
  X(void, free, (void*))                                   \
  X(int, prepare, (Handle, const char*, Handle*))          \
  X(const char*, prepare_error, (Handle))                  \
  X(void, destroy_prepare, (Handle*))                      \
  X(int, execute_prepared_streaming, (Handle, Result*))    \
  X(const char*, result_error, (Result*))                  \
  X(void, destroy_result, (Result*))                       \
  X(uint64_t, column_count, (Result*))                     \
  X(int, column_type, (Result*, uint64_t))                 \
  X(Handle, fetch_chunk, (Result))                         \
  X(void, destroy_data_chunk, (Handle*))                   \
  X(uint64_t, data_chunk_get_size, (Handle))               \
  X(Handle, data_chunk_get_vector, (Handle, uint64_t))     \
  X(const void*, vector_get_data, (Handle))                \
  X(const uint64_t*, vector_get_validity, (Handle))

// NOLINTNEXTLINE(bugprone-macro-parentheses): these are declarators.
#define DECLARE(type, name, parameters) static type(*duckdb_##name) parameters;
DUCKDB_FUNCTIONS(DECLARE)

static Handle database;
static Handle connection;
static FILE* replies;

static void send_number(uint32_t number) { fwrite_unlocked(&number, sizeof number, 1, replies); }

static void send_bytes(const void* bytes, size_t length) {
  send_number((uint32_t)length);
  fwrite_unlocked(bytes, 1, length, replies);
}

static void send_end(const char* error) {
  fputc(error == NULL ? kDuckDone : kDuckFailed, replies);
  if (error != NULL) send_bytes(error, strlen(error));
  fflush(replies);
}

static const char* load(const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  if (library == NULL) return dlerror();
#define FIND(type, name, parameters) \
  if ((*(void**)& duckdb_##name = dlsym(library, "duckdb_" #name)) == NULL) return dlerror();
  DUCKDB_FUNCTIONS(FIND)
  return NULL;
}

static void open_database(const char* file, bool read_only) {
  // One thread makes a sum of floats the same each time.
  const char* settings[][2] = {{"autoinstall_known_extensions", "false"},
                               {"autoload_known_extensions", "false"},
                               {"threads", "1"},
                               {"access_mode", read_only ? "READ_ONLY" : "READ_WRITE"}};
  Handle config = NULL;
  char* error = NULL;
  int status = duckdb_create_config(&config);
  for (size_t i = 0; status == 0 && i < sizeof settings / sizeof settings[0]; ++i)
    status = duckdb_set_config(config, settings[i][0], settings[i][1]);
  if (status == 0) status = duckdb_open_ext(file, &database, config, &error);
  if (status == 0) status = duckdb_connect(database, &connection);
  send_end(status == 0 ? NULL : error != NULL ? error : "DuckDB could not be started");
  duckdb_free(error);
  duckdb_destroy_config(&config);
}

static bool is_eight_bytes(int type) {
  for (size_t i = 0; i < sizeof kEightByteTypes / sizeof kEightByteTypes[0]; ++i) {
    if (type == kEightByteTypes[i]) return true;
  }
  return false;
}

typedef struct {
  int type;
  const void* data;
  const uint64_t* validity;  // Null if no value is NULL.
} Column;

static void send_cell(const Column* column, uint64_t row) {
  if (column->validity != NULL && (column->validity[row / 64] >> (row % 64) & 1) == 0) {
    send_number(kDuckNullLength);
  } else if (column->type == kVarchar || column->type == kBlob) {
    const String* string = (const String*)column->data + row;
    const char* in_place = (const char*)string + sizeof string->length;
    send_bytes(string->length <= kInlineLength ? in_place : string->data, string->length);
  } else {
    send_bytes((const uint64_t*)column->data + row, sizeof(uint64_t));
  }
}

static const char* send_rows(Result* result, Column* columns, uint64_t width) {
  for (Handle chunk; (chunk = duckdb_fetch_chunk(*result)) != NULL; duckdb_destroy_data_chunk(&chunk)) {
    for (uint64_t i = 0; i < width; ++i) {
      Handle vector = duckdb_data_chunk_get_vector(chunk, i);
      columns[i] =
          (Column){duckdb_column_type(result, i), duckdb_vector_get_data(vector), duckdb_vector_get_validity(vector)};
      if (columns[i].type != kVarchar && columns[i].type != kBlob && !is_eight_bytes(columns[i].type)) {
        duckdb_destroy_data_chunk(&chunk);
        return "a column was not cast to a type that can be sent";
      }
    }
    for (uint64_t row = 0, count = duckdb_data_chunk_get_size(chunk); row < count; ++row) {
      fputc_unlocked(kDuckRow, replies);
      send_number((uint32_t)width);
      for (uint64_t i = 0; i < width; ++i) send_cell(&columns[i], row);
    }
  }
  return duckdb_result_error(result);
}

static void run(const char* sql) {
  Handle statement = NULL;
  Result result = {{0}};
  const char* error = NULL;
  if (duckdb_prepare(connection, sql, &statement) != 0) {
    error = duckdb_prepare_error(statement);
    send_end(error != NULL ? error : "the statement could not be prepared");
  } else if (duckdb_execute_prepared_streaming(statement, &result) != 0) {
    error = duckdb_result_error(&result);
    send_end(error != NULL ? error : "the statement failed");
  } else {
    const uint64_t width = duckdb_column_count(&result);
    Column* columns = calloc(width + 1, sizeof(Column));
    send_end(columns == NULL ? "Out of Memory" : send_rows(&result, columns, width));
    free(columns);
  }
  duckdb_destroy_result(&result);
  duckdb_destroy_prepare(&statement);
}

// Ends the process with the harness, even in the middle of an endless query.
static void* watch_harness(void* unused) {
  struct pollfd hangup = {.fd = STDIN_FILENO, .events = POLLRDHUP};
  while (poll(&hangup, 1, -1) <= 0) {
  }
  _exit(0);
  return unused;
}

static bool serve_request(void) {
  const int request = getchar();
  uint32_t length = 0;
  if (request == EOF || fread(&length, sizeof length, 1, stdin) != 1) return false;
  char* text = calloc((size_t)length + 1, 1);
  const bool is_whole = text != NULL && fread(text, 1, length, stdin) == length;
  if (is_whole && request == kDuckRun) {
    run(text);
  } else if (is_whole) {
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    request == kDuckClose ? send_end(NULL) : open_database(text, request == kDuckOpenReadOnly);
  }
  free(text);
  return is_whole;
}

int main(int argc, char** argv) {
  pthread_t watcher;
  if (argc != 2 || (replies = fdopen(STDIN_FILENO, "w")) == NULL) {
    fputs("rerunproof-duckdb is started by rerunproof, to read DuckDB and Parquet files.\n", stderr);
    return 2;
  }
  static char buffer[1 << 16];
  setvbuf(replies, buffer, _IOFBF, sizeof buffer);
  const char* error = load(argv[1]);
  send_end(error);
  if (error != NULL || pthread_create(&watcher, NULL, watch_harness, NULL) != 0) return 1;
  while (serve_request()) {
  }
  _exit(0);
}
