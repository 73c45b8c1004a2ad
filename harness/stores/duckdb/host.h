#pragma once

// The protocol between the harness and rerunproof-duckdb. Numbers are 32 bits, in the machine's order, and bytes follow
// their length. A request is one of these letters, then bytes.
enum {
  kDuckOpen = 'W',  // A file's name, or nothing for a database in memory.
  kDuckOpenReadOnly = 'R',
  kDuckRun = 'Q',  // One statement, whose columns are VARCHAR, BLOB, BIGINT, DOUBLE or timestamps.
  kDuckClose = 'C',
};

// The host replies to each request, and once when it starts, with any number of rows and then one of the others.
enum {
  kDuckRow = 'r',  // The number of cells, then the bytes of each.
  kDuckDone = 'd',
  kDuckFailed = 'e',  // The message's bytes.
};

static const unsigned kDuckNullLength = 0xffffffffU;
