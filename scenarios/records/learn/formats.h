#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/records/learn/table.h"

// What read_table and write_table choose between. Readers get the content without its byte order mark.
namespace rerunproof::records {

Table read_delimited(const std::string& name, std::string_view content, const std::vector<std::string>& wanted);
std::string write_delimited(const Table& table);

Table read_json(const std::string& name, std::string_view content);
std::string write_json(const Table& table);

[[noreturn]] void refuse(const std::string& name, std::size_t line, const std::string& cause);
void refuse_past_limits(const std::string& name, std::size_t line, std::size_t columns, std::size_t records);

}  // namespace rerunproof::records
