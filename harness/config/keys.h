#pragma once

#include <string>
#include <vector>

#include "model/target_kind.h"

// The words of the config format. A test keeps docs/config.schema.json and docs/config.md in step with them.
namespace rerunproof::config_keys {

constexpr int kVersion = 1;

using Words = std::vector<std::string>;

inline const Words kTop = {"version",   "name",    "setup",   "deliver",   "extract",      "raw",         "run",
                           "env",       "timeout", "ok_exit", "network",   "scratch",      "targets",     "batches",
                           "manifest",  "records", "metrics", "watermark", "side_effects", "promises",    "ignore",
                           "tolerance", "waive",   "certify", "$schema",   "strict",       "blind_spots", "passthrough",
                           "volatile",  "depth",   "sources", "previous",  "rebuild",      "expect",      "cut",
                           "start",     "extends"};
inline const Words kTarget = target_kind_names();
inline const Words kCommandTarget = {"relations", "snapshot", "restore", "discard", "paths"};
inline const Words kSource = {"http", "mongodb", "mysql", "postgres", "redis", "s3", "address"};
inline const Words kServer = {"address", "copy", "rows", "password"};
inline const Words kBatch = {"id", "input", "at", "fixed"};
inline const Words kCut = {"file", "by", "tables", "database", "load", "into"};
inline const Words kCutDatabase = {"sqlite", "duckdb"};
inline const Words kStart = {"drop", "empty"};
inline const Words kRecords = {"key", "version", "partition", "nullable", "deleted", "whole", "table", "of"};
inline const Words kPromises = {"atomic",     "on_reuse", "on_late", "order",      "max_lateness",
                                "concurrent", "durable",  "notices", "live_source"};
inline const Words kCertify = {"contract", "capabilities", "files", "programs", "datasets", "ledger", "outcomes"};
inline const Words kDataset = {"facts", "history", "columns", "key", "version", "partition"};
inline const Words kOutcomes = {"published", "already_published", "invalid", "conflict"};
inline const Words kSignal = {"exit", "output"};

// In the order of contract::Type, but for the last, which is a narrower instant.
inline const Words kColumnTypes = {"integer", "text", "date", "instant", "decimal", "float", "boolean", "utc"};
inline const Words kAtomic = {"together", "per-table", "per-target"};
inline const Words kOnReuse = {"reject", "replace"};
inline const Words kVolatility = {"clock", "surrogate"};  // In the order of Volatility.
inline const Words kDepth = {"full", "light", "quick"};   // In the order of Depth.
inline const Words kOnLate = {"apply", "reject"};
inline const Words kOrder = {"any", "arrival"};  // In the order of BatchOrder.

}  // namespace rerunproof::config_keys
