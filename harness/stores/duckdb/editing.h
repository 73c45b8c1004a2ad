#pragma once

#include <filesystem>
#include <vector>

#include "stores/sql_tables.h"

namespace rerunproof::duckdb {

std::vector<SqlTable> tables_to_edit(const std::filesystem::path& file);

}  // namespace rerunproof::duckdb
