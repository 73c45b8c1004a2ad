#include "compare/fingerprint.h"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "model/error.h"

namespace rerunproof {
namespace {

constexpr std::size_t kMostTolerantValues = 20'000'000;
// A sketch takes half a megabyte, and every state that was ever read is kept.
constexpr std::uint64_t kFewestSketchedRows = 500'000;
constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
constexpr std::size_t kLongestPrefix = 1 + sizeof(std::uint64_t);

template <typename Number>
char* put(char* out, Number number) {
  std::memcpy(out, &number, sizeof number);
  return out + sizeof number;
}

}  // namespace

Digest RowHasher::operator()(std::span<const Value> row, std::span<const std::size_t> columns) {
  std::size_t needed = 1;
  for (const std::size_t column : columns) needed += kLongestPrefix + row[column].bytes.size();
  if (buffer_.size() < needed) buffer_.resize(needed);
  char* out = buffer_.data();
  for (const std::size_t column : columns) {
    const Value& value = row[column];
    *out++ = static_cast<char>(value.type);
    if (value.type == Value::Type::Integer) {
      out = put(out, value.integer);
    } else if (value.type == Value::Type::Real) {
      out = put(out, value.real);
    } else if (value.type != Value::Type::Null) {
      out = put(out, static_cast<std::uint32_t>(value.bytes.size()));
      out = std::copy(value.bytes.begin(), value.bytes.end(), out);
    }
  }
  const XXH128_hash_t hash = XXH3_128bits(buffer_.data(), static_cast<std::size_t>(out - buffer_.data()));
  return {hash.high64, hash.low64};
}

Projection::Projection(const std::vector<std::string>& columns, const std::set<std::string>& masked) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!masked.contains(columns[i])) positions.push_back(i);
  }
  std::ranges::stable_sort(positions, [&](std::size_t a, std::size_t b) { return columns[a] < columns[b]; });
  for (const std::size_t position : positions) names.push_back(columns[position]);
}

Recoder::Recoder(const std::vector<std::string>& columns, const ColumnRules& rules) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (rules.clocks.contains(columns[i])) recodings_.emplace_back(i, [](const Value&) { return text_value("(set)"); });
    for (const auto* recoded : {&rules.surrogates, &rules.references}) {
      if (const auto rule = recoded->find(columns[i]); rule != recoded->end()) recodings_.emplace_back(i, rule->second);
    }
  }
}

std::span<const Value> Recoder::operator()(std::span<const Value> row) {
  if (recodings_.empty()) return row;
  row_.assign(row.begin(), row.end());
  for (const auto& [position, recoding] : recodings_) {
    if (row[position].type != Value::Type::Null) row_[position] = recoding(row[position]);
  }
  return row_;
}

Fingerprinter::Fingerprinter(const std::vector<std::string>& columns, const ColumnRules& rules)
    : all_(columns, {}),
      compared_(columns, rules.masked),
      recode_(columns, rules),
      outline_{.columns = compared_.names, .clocks = rules.clocks} {
  for (const std::size_t position : compared_.positions) {
    const std::string& name = columns[position];
    if (rules.references.contains(name)) outline_.references.insert(name);
    if (rules.surrogates.contains(name)) {
      outline_.surrogates.insert(name);
      surrogate_positions_.push_back(position);
    }
    if (const auto rule = rules.tolerance.find(name); rule != rules.tolerance.end()) {
      outline_.tolerance.insert(*rule);
      tolerant_positions_.push_back(position);
      tolerant_.tolerances.push_back(rule->second);
    }
  }
  if (rules.may_be_diffed && tolerant_positions_.empty()) sketch_.emplace();
  if (!tolerant_positions_.empty() || !rules.surrogates.empty() || !rules.references.empty()) return;
  DigestBuilder all;
  for (const std::string& name : columns) all.add(name).add(rules.masked.count(name)).add(rules.clocks.count(name));
  rules_ = all.add(sketch_ ? 1U : 0U).finish();
}

Fingerprinter Fingerprinter::blank() const {
  Fingerprinter blank = *this;
  blank.rows_ = blank.order_ = 0;
  blank.all_sum_ = blank.compared_sum_ = blank.numbering_ = {};
  blank.tolerant_ = {.tolerances = tolerant_.tolerances};
  if (sketch_) blank.sketch_.emplace();
  return blank;
}

void Fingerprinter::add(std::span<const Value> row) {
  ++rows_;
  const Digest all = hash_(row, all_.positions);
  all_sum_ += all;
  order_ = std::rotl(order_ * kOddMultiplier, 32) + all.high;
  Digest compared = all;
  if (!tolerant_positions_.empty()) {
    compared = add_tolerant(recode_(row));
  } else if (!recode_.changes_nothing() || compared_.positions.size() != all_.positions.size()) {
    compared = hash_(recode_(row), compared_.positions);
  }
  compared_sum_ += compared;
  if (sketch_) sketch_->add(compared);
  if (!surrogate_positions_.empty())
    numbering_ += DigestBuilder().add(compared).add(hash_(row, surrogate_positions_)).finish();
}

Digest Fingerprinter::add_tolerant(std::span<const Value> row) {
  if (tolerant_.values.size() >= kMostTolerantValues)
    throw Doubt(fmt::format("a relation has more than {} values with a tolerance", kMostTolerantValues));
  exact_row_.assign(row.begin(), row.end());
  const std::size_t first = tolerant_.values.size();
  for (const std::size_t position : tolerant_positions_) {
    const std::optional<double> number = number_in(row[position]);
    tolerant_.values.push_back(number.value_or(0));
    if (number) exact_row_[position] = integer_value(0);
  }
  tolerant_.entries.push_back({hash_(exact_row_, compared_.positions), first});
  return tolerant_.entries.back().exact;
}

void Fingerprinter::merge(const Fingerprinter& part) {
  if (!tolerant_positions_.empty()) throw std::logic_error("columns with a tolerance are read in one part");
  rows_ += part.rows_;
  all_sum_ += part.all_sum_;
  compared_sum_ += part.compared_sum_;
  numbering_ += part.numbering_;
  if (sketch_ && part.sketch_) sketch_->merge(*part.sketch_);
}

Digest Fingerprinter::whole() const { return checksum_of({.columns = all_.names, .rows = rows_, .digest = all_sum_}); }

Relation Fingerprinter::finish() {
  Relation relation = std::move(outline_);
  relation.rows = rows_;
  relation.digest = compared_sum_;
  relation.numbering = numbering_;
  if (!tolerant_positions_.empty()) {
    tolerant_.sort();
    relation.tolerant = std::make_shared<const TolerantValues>(std::move(tolerant_));
  } else if (sketch_ && rows_ >= kFewestSketchedRows) {
    relation.sketch = std::make_shared<const RowSketch>(std::move(*sketch_));
  }
  return relation;
}

Digest checksum_of(const Relation& relation) {
  if (relation.rows == 0) return {};
  DigestBuilder builder;
  for (const std::string& column : relation.columns) builder.add(column);
  return builder.add(relation.rows).add(relation.digest).finish();
}

void CellSink::add(std::span<const Value> stored) {
  const std::span<const Value> row = recode_(stored);
  if (sieve_ && !sieve_(hash_(row, projection_.positions))) return;
  for (std::size_t i = 0; i < row_.size(); ++i) assign(row_[i], row[projection_.positions[i]]);
  visit_(projection_.names, row_);
}

}  // namespace rerunproof
