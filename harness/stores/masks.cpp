#include "stores/masks.h"

#include <algorithm>

#include "model/text.h"

namespace rerunproof {
namespace {

using Names = std::vector<std::string>;

// Only an entry that names a target is tried on TARGET/table, or *.d* would match shop.db/orders.
bool names_relation(std::string_view entry, const Names& names) {
  const bool names_target = entry.find('/') != std::string_view::npos;
  return std::ranges::any_of(names, [&](const std::string& name) {
    return (names_target || name.find('/') == std::string::npos) && matches_wildcard(entry, name);
  });
}

// Either name may hold dots of its own.
bool names_column(std::string_view entry, const Names& names, const std::string& column) {
  for (std::size_t dot = entry.find('.'); dot != std::string_view::npos; dot = entry.find('.', dot + 1)) {
    if (matches_wildcard(entry.substr(dot + 1), column) && names_relation(entry.substr(0, dot), names)) return true;
  }
  return false;
}

template <typename Setting>
std::optional<Setting> setting_of(const std::map<std::string, Setting>& entries, const Names& names,
                                  const std::string& column) {
  std::optional<Setting> found;
  std::pair<bool, std::ptrdiff_t> best;
  for (const auto& [entry, setting] : entries) {
    const std::pair precision = precision_of(entry);
    if (precision <= best || !names_column(entry, names, column)) continue;
    best = precision;
    found = setting;
  }
  return found;
}

}  // namespace

Masks::Masks(std::set<std::string> masked, const std::set<std::string>& varying, const Config& config)
    : masked_(std::move(masked)), volatiles_(config.volatiles), tolerance_(config.tolerance) {
  for (const std::string& name : varying) varying_.insert(lower_case(name));
}

bool Masks::hides(const Names& names) const {
  return std::ranges::any_of(masked_, [&](const std::string& entry) { return names_relation(entry, names); }) ||
         std::ranges::any_of(names, [this](const std::string& name) { return varying_.contains(lower_case(name)); });
}

bool Masks::may_have_surrogates(const Names& names) const {
  for (const auto& [entry, volatility] : volatiles_) {
    if (volatility != Volatility::Surrogate) continue;
    for (std::size_t dot = entry.find('.'); dot != std::string::npos; dot = entry.find('.', dot + 1)) {
      if (names_relation(entry.substr(0, dot), names)) return true;
    }
  }
  return false;
}

bool Masks::calls_surrogate(const Names& names, const std::string& column) const {
  return setting_of(volatiles_, names, column) == Volatility::Surrogate;
}

ColumnRules Masks::rules(const Names& names, const Names& columns) const {
  ColumnRules rules;
  const bool hidden = hides(names);
  for (const std::string& column : columns) {
    const auto masks = [&](const std::string& entry) { return names_column(entry, names, column); };
    const auto varies = [&](const std::string& name) { return varying_.contains(lower_case(name + "." + column)); };
    if (hidden || std::ranges::any_of(masked_, masks)) {
      rules.masked.insert(column);
    } else if (std::ranges::any_of(names, varies) || setting_of(volatiles_, names, column) == Volatility::Clock) {
      rules.clocks.insert(column);
    } else if (const std::optional<double> relative = setting_of(tolerance_, names, column)) {
      rules.tolerance.emplace(column, *relative);
    }
  }
  return rules;
}

}  // namespace rerunproof
