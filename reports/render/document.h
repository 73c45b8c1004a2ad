#pragma once

#include <string>
#include <vector>

#include "model/report.h"
#include "reports/advice/rerun_advice.h"
#include "reports/wording.h"

// What a report says, worded once. A format only orders these parts and prints each kind of element. The text is raw,
// so a format must make it safe.
namespace rerunproof {

// An element with no lines is not printed.
struct Element {
  enum class Kind {
    Text,     // A paragraph for each line.
    Advice,   // The same, and its `backticks` mark code.
    Items,    // A list. If it has `remarks`, they say the same in more detail.
    Steps,    // A numbered list. Step `number` goes wrong.
    Rows,     // What is wrong in a relation, and its `diff`. `number` relations come before it.
    Output,   // All that the pipeline printed, as one line.
    Command,  // One line to copy.
  };

  Kind kind = Kind::Text;
  std::vector<std::string> lines;
  std::string label;      // Such as "Fix".
  bool is_minor = false;  // A brief format leaves it out.
  std::size_t number = 0;
  RowDiff diff;
  std::vector<Remark> remarks;
};

using Elements = std::vector<Element>;

constexpr const char* kOutputTitle = "The pipeline's last output";

// An element of one line, or of none if `text` is empty.
Element element_of(Element::Kind kind, const std::string& text, const std::string& label = {}, bool is_minor = false);

// A section with no title is not printed.
struct Section {
  std::string title;
  Elements elements;
};

struct ShownFinding {
  std::string check;
  Finding finding;
  std::size_t number = 0;    // From 1, and unique in the document.
  std::string standing;      // "new", "known", "worse: ..." or "waived". Empty for a plain failure.
  bool is_blocking = false;  // It is one of those that fail the run.
  Elements elements;
  Element also;  // On the first of a flaw: the other checks that saw it.

  // " [known]", or nothing.
  std::string tag() const { return standing.empty() ? "" : " [" + standing + "]"; }
  std::string title() const { return check + ": " + finding.summary + tag(); }
};

// One flaw, as each of several checks saw it. The first is the one to show in full.
using Flaw = std::vector<ShownFinding>;

struct CheckLine {
  std::string id;
  Status status = Status::Pass;
  bool fails_the_run = false;
  std::string outcome;
  bool is_plain_pass = false;     // Its outcome says no more than how many cases it had.
  std::size_t first_finding = 0;  // Its number, if there is one.
};

struct Document {
  Document(Report from);  // Not explicit, so that a report can be given to any format.

  Report report;

  std::string word;  // PASS, FAIL or INCONCLUSIVE.
  Verdict tone;
  std::string sentence;
  std::string caution;  // A few words, if the verdict is narrower than it sounds.
  Elements details;     // What stands right under the verdict.
  Element next_step;
  Section blind_spots;
  RerunAdvice advice;
  Section rerun;                  // The same advice, under its question.
  std::vector<CheckLine> checks;  // Those that ran. None if the run stopped before them.
  std::vector<Flaw> flaws;        // Those that fail the run come first.
  Section baseline;
  Section not_tested;
  Section notes;
  std::string coverage;
};

}  // namespace rerunproof
