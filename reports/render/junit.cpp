#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "model/text.h"
#include "reports/advice/blind_spots.h"
#include "reports/render/formats.h"
#include "reports/safe_text.h"

namespace rerunproof {
namespace {

constexpr std::size_t kLongestMessage = 500;
constexpr std::size_t kLongestBody = 200'000;  // GitLab reads no file over 30 MB, and no very large text node.

struct TestCase {
  std::string name;
  std::string outcome;  // failure, error or skipped; empty for a pass.
  std::string type;
  std::string message;
  std::string body;  // Printable lines.
};

std::string lines_of(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += without_log_commands(printable(text, 2000)) + '\n';
  return lines;
}

TestCase failed_check(const Document& document, const CheckResult& check) {
  for (const Flaw& flaw : document.flaws) {
    const auto shown = std::ranges::find(flaw, check.id, &ShownFinding::check);
    if (shown == flaw.end() || !shown->is_blocking) continue;
    return {check.id, "failure", shown->finding.cause.empty() ? "violation" : shown->finding.cause,
            shown->finding.summary};
  }
  return {check.id, "failure", "violation", check.reason.value_or("the check failed")};
}

TestCase test_of(const Document& document, const CheckResult& check) {
  const Report& report = document.report;
  TestCase test{check.id};
  const std::string outcome = check_outcome(report, check);
  const bool unfinished = report.coverage.cut_short && cases_not_run(check) > 0;
  if (fails_the_run(report, check)) {
    test = failed_check(document, check);
  } else if (report.baseline && std::ranges::count(report.baseline->lost_checks, check.id) > 0) {
    test = {check.id, "failure", "lost-check",
            "ran for the baseline, and no longer does: " + check.reason.value_or("")};
  } else if (check.status == Status::Skipped) {
    test = {check.id, "skipped", "skipped",
            outcome + (check.enable.empty() ? "" : " (to enable: " + check.enable + ")")};
  } else if (check.status == Status::Waived) {
    test = {check.id, "skipped", "waived", "waived: " + outcome};
  } else if (is_in_doubt(check) || unfinished) {
    test = {check.id, "error", "inconclusive", outcome};
  } else if (check.status == Status::Fail) {
    test = {check.id, "skipped", "known", outcome};
  }
  // GitLab shows an element's text and not its message.
  test.body = check.findings.empty() ? lines_of({test.outcome.empty() ? outcome : test.message})
                                     : render_findings(document, check.id);
  if (!check.findings.empty() && check.not_judged > 0) test.body += lines_of({outcome});
  test.body += lines_of(check.notes);
  return test;
}

TestCase whole_run(const Document& document) {
  const Report& report = document.report;
  TestCase test{"whole-run"};
  if (report.verdict == Verdict::Inconclusive || report.reason) {
    test = {test.name, "error", "inconclusive", report.reason.value_or(document.sentence)};
  }
  if (report.baseline && !report.baseline->loosened.empty())
    test = {test.name, "failure", "looser-config", "since the baseline, " + and_list(report.baseline->loosened)};
  Section verdict = {document.word + "  " + document.sentence, document.details};
  verdict.elements.insert(verdict.elements.end(), {document.next_step, {.lines = {document.coverage}}});
  test.body = render_sections({verdict, document.baseline, document.not_tested});
  return test;
}

std::vector<TestCase> tests_of(const Document& document) {
  const Report& report = document.report;
  std::vector<TestCase> tests;
  if (!document.blind_spots.title.empty()) {
    tests.push_back({"blind-spots", report.strict ? "error" : "skipped", "blind-spot", blind_spot_phrase(report),
                     render_sections({document.blind_spots})});
  }
  for (const CheckResult& check : report.checks) tests.push_back(test_of(document, check));
  if (report.baseline) {
    for (const std::string& id : report.baseline->lost_checks) {
      if (find_check(report, id) == nullptr)
        tests.push_back(test_of(document, {.id = id, .reason = "it was left out"}));
    }
  }
  tests.push_back(whole_run(document));
  return tests;
}

void set(pugi::xml_node node, const char* name, const std::string& value) {
  node.append_attribute(name) = without_log_commands(printable(value, kLongestMessage)).c_str();
}

void set_totals(pugi::xml_node node, const Report& report, const std::vector<TestCase>& tests) {
  set(node, "tests", std::to_string(tests.size()));
  set(node, "failures", std::to_string(std::ranges::count(tests, "failure", &TestCase::outcome)));
  set(node, "errors", std::to_string(std::ranges::count(tests, "error", &TestCase::outcome)));
  set(node, "time", fmt::format("{:.3f}", report.seconds));
}

void append_test(pugi::xml_node suite, const std::string& class_name, const TestCase& test) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "classname", class_name);
  set(node, "name", test.name);
  pugi::xml_node detail = node.append_child(test.outcome.empty() ? "system-out" : test.outcome.c_str());
  if (!test.outcome.empty()) {
    set(detail, "type", test.type);
    set(detail, "message", test.message);
  }
  std::string body = test.body;
  if (body.size() > kLongestBody)
    body = body.substr(0, body.rfind('\n', kLongestBody) + 1) + "The rest is in report.json.\n";
  // Jenkins and GitLab would take this for the path of a file to attach.
  detail.text() = replace_all(body, "[[ATTACHMENT|", "[\\x5bATTACHMENT|").c_str();
}

}  // namespace

std::string render_junit(const Document& document) {
  const Report& report = document.report;
  // Jenkins splits a class name at its last dot, and GitLab keeps only the first of two tests with one name.
  std::string class_name = "rerunproof." + (report.name.empty() ? "pipeline" : replace_all(report.name, ".", "_"));
  if (report.shard.count > 1) class_name += fmt::format("-shard-{}-of-{}", report.shard.index, report.shard.count);
  const std::vector<TestCase> tests = tests_of(document);

  pugi::xml_document xml;
  pugi::xml_node declaration = xml.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  pugi::xml_node suites = xml.append_child("testsuites");
  set(suites, "name", "rerunproof");
  set_totals(suites, report, tests);
  pugi::xml_node suite = suites.append_child("testsuite");
  set(suite, "name", class_name);
  set_totals(suite, report, tests);
  set(suite, "skipped", std::to_string(std::ranges::count(tests, "skipped", &TestCase::outcome)));
  if (!report.started.empty()) set(suite, "timestamp", report.started);
  for (const TestCase& test : tests) append_test(suite, class_name, test);

  std::ostringstream text;
  xml.save(text, "  ");
  return std::move(text).str();
}

}  // namespace rerunproof
