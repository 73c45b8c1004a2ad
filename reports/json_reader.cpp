#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/error.h"
#include "model/text.h"
#include "reports/json.h"
#include "reports/json_fields.h"
#include "reports/names.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

using ParsedJson = nlohmann::json;
using Path = std::vector<std::string>;

constexpr std::uint64_t kMostPoints = std::uint64_t{1} << 48;

struct BadValue : std::runtime_error {
  BadValue(Path where, const std::string& cause) : std::runtime_error(cause), path(std::move(where)) {}
  Path path;
};

// Finds how far into the text a value stands, which the parsed tree does not record.
class Locator : public ParsedJson::json_sax_t {
 public:
  explicit Locator(const Path& wanted) : wanted_(wanted) {}

  std::size_t offset_in(std::string_view text) {
    std::istringstream input{std::string(text)};
    ParsedJson::sax_parse(input, this);
    const auto read = static_cast<std::size_t>(input.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    return read == 0 ? 0 : read - 1;
  }

  bool null() override { return value(); }
  bool boolean(bool) override { return value(); }
  bool number_integer(number_integer_t) override { return value(); }
  bool number_unsigned(number_unsigned_t) override { return value(); }
  bool number_float(number_float_t, const string_t&) override { return value(); }
  bool string(string_t&) override { return value(); }
  bool binary(binary_t&) override { return value(); }
  bool start_object(std::size_t) override { return value() && enter(std::nullopt); }
  bool start_array(std::size_t) override { return value() && enter(0); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(string_t& name) override {
    path_.back() = name;
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const ParsedJson::exception&) override { return false; }

 private:
  // False, which stops the parser, at the wanted value.
  bool value() {
    if (!next_index_.empty() && next_index_.back()) path_.back() = std::to_string((*next_index_.back())++);
    return path_ != wanted_;
  }
  bool enter(std::optional<std::size_t> index) {
    path_.emplace_back();
    next_index_.push_back(index);
    return true;
  }
  bool leave() {
    path_.pop_back();
    next_index_.pop_back();
    return true;
  }

  const Path& wanted_;
  Path path_;
  std::vector<std::optional<std::size_t>> next_index_;  // For each open array; none for an object.
};

// Reads one JSON value into the report's own types, or throws BadValue.
class Reader {
 public:
  explicit Reader(const ParsedJson& json, const Reader* parent = nullptr, std::string name = {})
      : json_(json), parent_(parent), name_(std::move(name)) {}

  void operator()(const char* name, auto& value) const {
    expect(json_.is_object(), "must be an object");
    const auto member = json_.find(name);
    if (member != json_.end() && !member->is_null()) Reader(*member, this, name).decode(value);
  }
  void required(const char* name, auto& value) const {
    (*this)(name, value);
    if (!json_.contains(name) || json_.at(name).is_null()) fail(fmt::format("has no \"{}\"", name));
  }

  void decode(std::string& text) const {
    expect(json_.is_string(), "must be a string");
    text = utf8_to_bytes(json_.get_ref<const std::string&>());
  }
  void decode(bool& flag) const {
    expect(json_.is_boolean(), "must be true or false");
    flag = json_.get<bool>();
  }
  void decode(double& number) const {
    expect(json_.is_number() && json_.get<double>() >= 0, "must be a number, 0 or more");
    number = json_.get<double>();
  }

  void decode(Cell& cell) const {
    if (json_.is_null()) return;
    if (json_.is_number()) {
      cell = {json_.is_number_float() ? CellKind::Real : CellKind::Integer, json_.dump()};
    } else if (json_.is_string()) {
      cell.kind = CellKind::Text;
      decode(cell.text);
    } else if (json_.contains("blob")) {
      cell.kind = CellKind::Blob;
      required("blob", cell.text);
      expect(cell.text.size() % 2 == 0 && cell.text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos,
             "must hold pairs of hex digits");
      cell.text = boost::algorithm::unhex(cell.text);
    } else {
      expect(json_.contains("real") || json_.contains("integer"), "is not a cell");
      cell.kind = json_.contains("real") ? CellKind::Real : CellKind::Integer;
      required(cell.kind == CellKind::Real ? "real" : "integer", cell.text);
    }
  }

  void decode(std::map<std::string, std::uint64_t>& counts) const {
    expect(json_.is_object(), "must be an object");
    for (auto member = json_.begin(); member != json_.end(); ++member) {
      Reader(*member, this, member.key()).decode(counts[utf8_to_bytes(member.key())]);
    }
  }

  void decode(std::set<Stretch, ByFirstPoint>& stretches) const {
    std::vector<Stretch> listed;
    decode(listed);
    for (Stretch& stretch : listed) {
      expect(stretches.empty() || stretches.rbegin()->last < stretch.first, "must be in order and not overlap");
      stretches.insert(stretches.end(), std::move(stretch));
    }
  }

  template <typename Value>
  void decode(std::optional<Value>& value) const {
    decode(value.emplace());
  }

  template <typename Value>
  void decode(std::vector<Value>& values) const {
    expect(json_.is_array(), "must be a list");
    for (const ParsedJson& item : json_) {
      const Reader reader(item, this, std::to_string(values.size()));
      reader.decode(values.emplace_back());
    }
  }

  template <typename Value>
  void decode(Value& value) const {
    if constexpr (std::is_integral_v<Value>) {
      expect(json_.is_number_unsigned() && json_.get<std::uint64_t>() <= std::numeric_limits<Value>::max(),
             "must be a whole number, 0 or more");
      value = json_.get<Value>();
    } else if constexpr (std::is_enum_v<Value>) {
      std::string name;
      decode(name);
      const auto names = names_of(value);
      const auto found = std::find(names.begin(), names.end(), name);
      if (found == names.end()) fail("must be one of " + join({names.begin(), names.end()}, ", "));
      value = static_cast<Value>(found - names.begin());
    } else {
      json_fields::list(*this, value);
      validate(value);
    }
  }

 private:
  void validate(const auto& value) const {
    if constexpr (requires { value.first <= value.last; }) {
      expect(value.first >= 1 && value.first <= value.last, "must have 1 <= first <= last");
    }
  }
  void validate(const Shard& shard) const {
    expect(shard.index >= 1 && shard.index <= shard.count, "must have 1 <= index <= count");
  }
  void validate(const Timeline& timeline) const {
    expect(timeline.points <= kMostPoints, "has more points than any run could");
    expect(timeline.stretches.empty() || timeline.stretches.rbegin()->last <= timeline.points,
           "has a stretch past its last point");
  }
  void validate(const Report& report) const {
    std::set<std::string> ids;
    for (const CheckResult& check : report.checks) {
      if (!ids.insert(check.id).second) fail(fmt::format("lists the check {} twice", check.id));
    }
  }

  void expect(bool holds, const char* cause) const {
    if (!holds) fail(cause);
  }
  [[noreturn]] void fail(const std::string& cause) const {
    Path path;
    for (const Reader* at = this; at->parent_ != nullptr; at = at->parent_) path.insert(path.begin(), at->name_);
    throw BadValue(path, (path.empty() ? "the report" : join(path, ".")) + " " + cause);
  }

  const ParsedJson& json_;
  const Reader* parent_;
  std::string name_;
};

Report read_report(const ParsedJson& json) {
  if (!json.contains("schema_version")) throw BadValue({}, "not a rerunproof report: it has no \"schema_version\"");
  const Reader reader(json);
  unsigned version = 0;
  reader.required("schema_version", version);
  if (version != kReportSchemaVersion) {
    throw BadValue({"schema_version"}, fmt::format("schema_version is {}, but this rerunproof reads version {}{}",
                                                   version, kReportSchemaVersion, version == 0 ? "" : "; upgrade it"));
  }
  Report report;
  reader.decode(report);
  return report;
}

// The library's message, less its own prefix and position.
std::string syntax_cause(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  return "not valid JSON: " +
         std::string(message.substr(dash != std::string::npos ? dash + 3 : message.find("] ") + 2));
}

}  // namespace

Report parse_report(std::string_view text, const std::string& file) {
  const auto error_at = [&](const Path& path, const std::string& cause) {
    const std::string_view before = text.substr(0, Locator(path).offset_in(text));
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    return UsageError(without_log_commands(fmt::format("{}:{}: {}", printable(file), line, printable(cause, 300))));
  };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) throw error_at({}, "is UTF-16; save it as UTF-8");
  try {
    return read_report(ParsedJson::parse(text));
  } catch (const BadValue& error) {
    throw error_at(error.path, error.what());
  } catch (const ParsedJson::exception& error) {
    // No value has this path, as a key is valid UTF-8, so the search ends where the syntax breaks.
    throw error_at({"\xff"}, syntax_cause(error.what()));
  }
}

}  // namespace rerunproof
