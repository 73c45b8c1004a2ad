// docs/report.schema.json describes exactly what report.json can hold.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "reports/json_fields.h"
#include "reports/names.h"
#include "scenarios/causes/diagnosis.h"
#include "support/files.h"

namespace rerunproof {
namespace {

const nlohmann::json& report_schema() {
  static const auto schema = nlohmann::json::parse(read_file(SOURCE_DIR "/docs/report.schema.json"));
  return schema;
}

template <typename Value>
void expect_described(const nlohmann::json& given, std::vector<std::string> further_members = {});

// Visits the members of one object, as the writer of report.json does.
struct DescribedMembers {
  const nlohmann::json& properties;
  std::vector<std::string> names;

  template <typename Value>
  void operator()(const char* name, const Value& /*value*/) {
    SCOPED_TRACE(name);
    names.emplace_back(name);
    ASSERT_TRUE(properties.contains(name) && properties[name].contains("description"));
    expect_described<Value>(properties[name]);
  }
  void required(const char* name, const auto& value) { (*this)(name, value); }
};

template <typename Value>
void expect_described(const nlohmann::json& given, std::vector<std::string> further_members) {
  const std::string reference = given.value("$ref", "");
  const nlohmann::json& part =
      reference.empty() ? given : report_schema().at(nlohmann::json::json_pointer(reference.substr(1)));
  const auto expect_type = [&](const char* type) { EXPECT_THAT(part.at("type").dump(), testing::HasSubstr(type)); };
  if constexpr (std::is_enum_v<Value>) {
    for (const std::string_view name : names_of(Value())) EXPECT_THAT(part.at("enum"), testing::Contains(name));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    if (!part.contains("anyOf")) expect_type("string");
  } else if constexpr (std::is_arithmetic_v<Value>) {
    expect_type(std::is_same_v<Value, bool> ? "boolean" : std::is_integral_v<Value> ? "integer" : "number");
  } else if constexpr (std::is_same_v<Value, Cell> || requires { typename Value::mapped_type; }) {
    expect_type("object");
  } else if constexpr (requires(Value value) { value.has_value(); }) {
    EXPECT_THAT(part.at(part.contains("enum") ? "enum" : "type").dump(), testing::HasSubstr("null"));
    expect_described<typename Value::value_type>(part);
  } else if constexpr (requires(Value value) { value.begin(); }) {
    expect_described<typename Value::value_type>(part.at("items"));
  } else {
    DescribedMembers members = {part.at("properties"), std::move(further_members)};
    const Value value = {};
    json_fields::list(members, value);
    for (const auto& member : members.properties.items()) EXPECT_THAT(members.names, testing::Contains(member.key()));
  }
}

TEST(ReportSchema, DescribesEveryMember) { expect_described<Report>(report_schema(), {"schema_version"}); }

TEST(ReportSchema, DescribesEveryCause) {
  std::vector<std::string> described;
  for (const auto& cause : report_schema()["$defs"]["cause"]["anyOf"]) {
    if (cause.contains("const")) described.push_back(cause["const"]);
  }
  std::vector<std::string> causes;
  try {
    for (Violation violation;;) {
      violation.cause = static_cast<Cause>(causes.size());
      causes.push_back(finding_key(violation));
    }
  } catch (const std::logic_error&) {
    // The first number past the last cause has no advice.
    EXPECT_THAT(described, testing::UnorderedElementsAreArray(causes));
  }
}

}  // namespace
}  // namespace rerunproof
