#pragma once

#include <string>
#include <vector>

#include "model/config.h"
#include "scenarios/records/learn/table.h"

namespace rerunproof::records {

// The file, or one of the tables, whose rows the config cuts into batches.
struct Feed {
  std::string name;                  // As the config has it.
  std::string path;                  // Below each batch's input. Empty for the file.
  std::string column;                // It is cut by this one.
  Table table;                       // With all its rows.
  std::vector<std::size_t> batches;  // For each row, its place in Config::batches.

  Table part(std::size_t batch) const;
};

// What a cut table's file is called in a batch's input.
std::string path_of_table(const std::string& table);

// Sets Feed::batches. Feeds that are cut by times, or by columns of one name, are cut at the same values.
// Throws UsageError if a column is missing, or if a batch would have no row.
void assign_batches(std::vector<Feed>& feeds, const Config& config);

}  // namespace rerunproof::records
