#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/contract.h"
#include "model/scenario.h"
#include "model/state.h"

namespace rerunproof::contract {

struct Ruling {
  Outcome outcome = Outcome::Published;
  std::string flaw;  // Why an attempt is invalid, with no cell values: "a file's row count is not as listed".
};

// The contract as a program: what a warehouse must hold after any sequence of attempts. It knows an attempt only by
// its bytes, and shares no code with any publisher.
// A row has a cell for each of its dataset's columns, in order. Each cell is canonical.
class Warehouse {
 public:
  explicit Warehouse(const Mapping& mapping) : mapping_(&mapping) {}

  // `files` are all that the attempt's folder holds. Only the outcome Published changes anything.
  Ruling publish(const std::string& batch, const Files& files);

  std::vector<Row> facts(const Dataset& dataset) const;
  std::vector<Row> history(const Dataset& dataset) const;
  std::vector<Row> ledger() const;      // The batch's id.
  std::vector<Row> watermarks() const;  // The dataset's name and its bound.

 private:
  const std::set<Row>& versions_of(const Dataset& dataset) const;

  const Mapping* mapping_;
  std::map<std::string, std::multiset<std::pair<std::string, std::string>>> contents_;  // By batch.
  std::map<std::string, std::set<Row>> versions_;                                       // By dataset.
};

}  // namespace rerunproof::contract
