#include "command_line.h"

#include <getopt.h>

#include <array>
#include <charconv>
#include <cstdio>

#include "failure.h"

namespace reference {
namespace {

constexpr const char* kUsage = R"(Usage:
  reference-pipeline extract --batch ID (--attempt ID | --raw FOLDER) --source FOLDER
  reference-pipeline publish --batch ID (--attempt ID | --raw FOLDER) [OPTION...]
  reference-pipeline rebuild [--warehouse FILE]

  --attempt ID          short for --raw raw/batch_id=BATCH/attempt_id=ID
  --source FOLDER       holds customers.jsonl and orders.jsonl
  --warehouse FILE      default warehouse.db
  --strategy NAME       merge (default), replace-partition or incremental
  --lookback-hours N    of the incremental strategy; default 3
  --lock-wait SECONDS   how long to wait for another run; default 30
  --outbox FOLDER       for notifications; default outbox
  --audit FOLDER        default audit

Exit status: 0 done, 1 failed, 2 bad usage, 3 invalid batch, 4 conflict, 5 published but not announced.
)";

constexpr std::size_t kMaxIdBytes = 200;  // Encoded, so that every file named after it fits in 255 bytes.
constexpr int kMaxNumber = 100'000;

constexpr std::array<option, 11> kOptions = {{{"batch", required_argument, nullptr, 'b'},
                                              {"attempt", required_argument, nullptr, 'a'},
                                              {"raw", required_argument, nullptr, 'r'},
                                              {"source", required_argument, nullptr, 's'},
                                              {"warehouse", required_argument, nullptr, 'w'},
                                              {"strategy", required_argument, nullptr, 'S'},
                                              {"lookback-hours", required_argument, nullptr, 'l'},
                                              {"lock-wait", required_argument, nullptr, 'L'},
                                              {"outbox", required_argument, nullptr, 'o'},
                                              {"audit", required_argument, nullptr, 'A'},
                                              {}}};

[[noreturn]] void misuse(const std::string& message) {
  throw Failure(Status::Usage, message + "; see reference-pipeline --help");
}

Strategy strategy_named(const std::string& name) {
  if (name == "merge") return Strategy::Merge;
  if (name == "replace-partition") return Strategy::ReplacePartition;
  if (name == "incremental") return Strategy::Incremental;
  misuse("unknown strategy " + name);
}

int number_from(const std::string& digits) {
  int number = 0;
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < 0 || number > kMaxNumber)
    misuse(digits + " is not a whole number from 0 to " + std::to_string(kMaxNumber));
  return number;
}

// With no trailing slash, so that its parent is the folder above it.
Path folder_from(const std::string& text) {
  const Path path = text;
  return path.has_filename() ? path : path.parent_path();
}

Options parse_options(int argc, char** argv, bool needs_batch) {
  Options options;
  std::string attempt;
  opterr = 0;
  for (int code = 0; (code = getopt_long(argc, argv, "", kOptions.data(), nullptr)) != -1;) {
    if (code == '?') misuse(std::string(argv[optind - 1]) + " is unknown, or lacks its value");
    const std::string value = optarg;
    if (value.empty()) misuse("an option has an empty value");
    if (code == 'b') options.batch = value;
    if (code == 'a') attempt = value;
    if (code == 'r') options.raw = folder_from(value);
    if (code == 's') options.source = value;
    if (code == 'w') options.warehouse = value;
    if (code == 'S') options.strategy = strategy_named(value);
    if (code == 'l') options.lookback_hours = number_from(value);
    if (code == 'L') options.lock_wait_seconds = number_from(value);
    if (code == 'o') options.outbox = folder_from(value);
    if (code == 'A') options.audit = folder_from(value);
  }
  if (optind < argc) misuse(std::string("unexpected argument ") + argv[optind]);
  if (!needs_batch) return options;
  if (options.batch.empty()) misuse("--batch is required");
  if (as_file_name(options.batch).size() > kMaxIdBytes) misuse("the batch id is too long");
  if (attempt.empty() == options.raw.empty()) misuse("give either --attempt or --raw");
  if (!attempt.empty())
    options.raw = "raw/batch_id=" + as_file_name(options.batch) + "/attempt_id=" + as_file_name(attempt);
  return options;
}

void run_stage(int argc, char** argv, const Stages& stages) {
  const std::string stage = argc > 1 ? argv[1] : "";
  if (argc > 1 && std::string_view(argv[argc - 1]) == "--help") {
    std::fputs(kUsage, stdout);
    return;
  }
  if (stage == "rebuild") {
    rebuild_warehouse(parse_options(argc - 1, argv + 1, false));
    std::puts("REBUILT");
    return;
  }
  if (stage != "extract" && stage != "publish") misuse("the first argument must be extract, publish or rebuild");
  const Options options = parse_options(argc - 1, argv + 1, true);
  const char* outcome = "EXTRACTED";
  if (stage == "extract") {
    if (options.source.empty()) misuse("--source is required");
    stages.extract(options);
  } else {
    outcome = stages.publish(options) == Outcome::Published ? "PUBLISHED" : "ALREADY_PUBLISHED";
  }
  std::printf("%s %s\n", outcome, options.batch.c_str());
}

int complain(Status status, const char* message) {
  const char* word = "FAILED";
  if (status == Status::Usage) word = "USAGE";
  if (status == Status::InvalidBatch) word = "INVALID_BATCH";
  if (status == Status::Conflict) word = "CONFLICT";
  if (status == Status::NotAnnounced) word = "NOT_ANNOUNCED";
  std::fprintf(stderr, "%s %s\n", word, message);
  return static_cast<int>(status);
}

}  // namespace

int run_command_line(int argc, char** argv, const Stages& stages) {
  try {
    run_stage(argc, argv, stages);
    return static_cast<int>(Status::Ok);
  } catch (const Failure& failure) {
    return complain(failure.status, failure.what());
  } catch (const std::exception& error) {
    return complain(Status::Failed, error.what());
  }
}

}  // namespace reference
