#include "cli/file_facts.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <filesystem>

#include "engine/exec/layout.h"
#include "model/digest.h"
#include "model/sha256.h"
#include "model/text.h"
#include "sandbox/process/sandbox.h"
#include "support/cancellation.h"
#include "support/files.h"

namespace rerunproof::cli {
namespace fs = std::filesystem;
namespace {

constexpr const char* kAbsent = "absent";
constexpr std::time_t kSecondsOfACheckout = 600;

// A stamp tells cheaply whether a file has been touched. Only its content means the same on another machine.
enum class FileDetail { Stamp, Content };

std::string folder_above(const std::string& path) { return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)); }

// Python makes its bytecode anew on each machine, and looks at the source file before it uses any.
bool is_python_bytecode(const std::string& path) {
  return path.ends_with("/__pycache__") || (folder_above(path).ends_with("/__pycache__") && path.ends_with(".pyc"));
}

bool is_out_of_view(const FileView& view, const std::string& path) {
  const auto holds_it = [&](const std::string& hidden) { return is_within(path, hidden); };
  return is_python_bytecode(path) || (is_within(path, view.folder) && std::ranges::any_of(view.hidden, holds_it));
}

std::vector<fs::directory_entry> entries_in_view(const FileView& view, const std::string& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::end(next); next.increment(error)) {
    if (!is_out_of_view(view, next->path())) entries.push_back(*next);
  }
  return entries;
}

std::string listing_of(const FileView& view, const std::string& folder) {
  // Each run has its own /tmp. A real data file there is still looked for, as a blind spot.
  const bool is_private = folder == system_tmp() || folder == system_shm();
  std::vector<std::string> names;
  std::error_code gone;
  for (const fs::directory_entry& entry : entries_in_view(view, folder)) {
    if (is_private && !has_a_data_extension(entry.path())) continue;
    const char* kind = entry.is_symlink(gone) ? "l" : entry.is_directory(gone) ? "d" : "f";
    names.push_back(kind + entry.path().filename().string());
  }
  std::ranges::sort(names);
  return digest_of(join(names, "/")).hex();
}

// Not the time of its last change of status, which moves whenever an installer makes a hard link to it.
std::string stamp_of(const struct stat& file) {
  return fmt::format("{} {} {} {}.{}", file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                     file.st_mtim.tv_nsec);
}

// The pipelines of one command mostly read the same interpreter and libraries.
std::string bytes_digest_of(const std::string& path, const struct stat& file) {
  static std::map<std::string, std::string> by_stamp;
  if (const auto known = by_stamp.find(stamp_of(file)); known != by_stamp.end()) return known->second;
  const Descriptor input(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!input) return "unreadable";
  DigestBuilder pieces;
  std::string buffer(std::size_t{1} << 16, '\0');
  for (ssize_t count = 0; (count = ::read(input.get(), buffer.data(), buffer.size())) != 0;) {
    throw_if_cancelled();
    if (count < 0) return "unreadable";
    pieces.add(digest_of({buffer.data(), static_cast<std::size_t>(count)}));
  }
  return by_stamp[stamp_of(file)] = pieces.finish().hex();
}

std::string age_of(const struct stat& file, const std::string& config) {
  struct stat reference = {};
  if (::stat(config.c_str(), &reference) != 0) return "";
  const std::time_t lead = file.st_mtime - reference.st_mtime;
  return lead > kSecondsOfACheckout ? "newer" : lead < -kSecondsOfACheckout ? "older" : "";
}

// The steps double, so that a verdict on old files is not lost each night.
std::string days_of(const struct stat& file) {
  const auto age = std::chrono::system_clock::now() - std::chrono::system_clock::from_time_t(file.st_mtime);
  const auto days = std::max<std::int64_t>(std::chrono::floor<std::chrono::days>(age).count(), 0);
  return std::to_string(std::bit_width(static_cast<std::uint64_t>(days)));
}

// Ties go by name, which is the order in which git writes a checkout.
std::string in_order_of_time(const FileQuestions& questions) {
  std::set<std::pair<fs::file_time_type, std::string>> by_time;
  std::error_code absent;
  for (const FileQuestion& question : questions) {
    if (question.kind == FileQuestion::Time) by_time.emplace(fs::last_write_time(question.path, absent), question.path);
  }
  std::string paths;
  for (const auto& [time, path] : by_time) paths += path + '\0';
  return paths;
}

std::string answer_to(const FileView& view, const FileQuestion& question, FileDetail detail) {
  const std::string& path = question.path;
  struct stat file = {};
  if (is_out_of_view(view, path)) return kAbsent;
  if (::lstat(path.c_str(), &file) != 0) return errno == ENOENT || errno == ENOTDIR ? kAbsent : "unreachable";
  std::error_code no_link;
  std::string answer = fmt::format("{:o} {} {} ", file.st_mode, file.st_uid, file.st_gid);
  if (S_ISLNK(file.st_mode)) answer += fs::read_symlink(path, no_link).string() + '\0';
  if (question.kind == FileQuestion::Name || (S_ISLNK(file.st_mode) && ::stat(path.c_str(), &file) != 0)) return answer;
  if (question.kind == FileQuestion::Listing) return answer + listing_of(view, path);
  if (!S_ISREG(file.st_mode)) return answer;
  if (detail == FileDetail::Stamp) return answer + stamp_of(file);
  if (question.kind == FileQuestion::Bytes) return answer + bytes_digest_of(path, file);
  return answer + age_of(file, view.config) + (question.kind == FileQuestion::Time ? days_of(file) : "");
}

bool is_made_by_the_kernel(const std::string& path) {
  return is_within(path, "/proc") || is_within(path, "/sys") ||
         (is_within(path, "/dev") && !is_within(path, system_shm()));
}

}  // namespace

std::string FileView::digest_of(const FileQuestions& questions) const {
  Sha256 answers;
  for (const FileQuestion& question : questions) answers.add(answer_to(*this, question, FileDetail::Content)).add("\n");
  return answers.add(in_order_of_time(questions)).finish();
}

QuestionLog::QuestionLog(FileView view) : view_(std::move(view)) {
  // The harness's own scratch folders will come and go in these.
  std::error_code absent;
  for (const std::string& folder : {system_tmp(), fs::canonical(fs::temp_directory_path(absent), absent).string()})
    remember_folder(folder, false);
  remember_folder(view_.folder, true);
}

void QuestionLog::remember_folder(const std::string& folder, bool with_contents) {
  const auto remember = [&](const FileQuestion& question) {
    at_start_[question] = answer_to(view_, question, FileDetail::Stamp);
  };
  std::set<std::string>& names = names_at_start_[folder];
  if (with_contents) remember({folder, FileQuestion::Listing});
  std::error_code gone;
  for (const fs::directory_entry& entry : entries_in_view(view_, folder)) {
    names.insert(entry.path());
    if (!with_contents) continue;
    remember({entry.path(), FileQuestion::Name});
    remember({entry.path(), FileQuestion::Bytes});
    if (!entry.is_symlink(gone) && entry.is_directory(gone)) remember_folder(entry.path(), true);
  }
}

bool QuestionLog::was_absent(const std::string& path) const {
  if (path.size() <= 1) return false;
  const auto names = names_at_start_.find(folder_above(path));
  return names != names_at_start_.end() ? !names->second.contains(path) : was_absent(folder_above(path));
}

void QuestionLog::ask(const FileQuestion& question) {
  if (asked_.contains(question)) return;
  const auto known = at_start_.find(question);
  const std::string answer = known != at_start_.end()    ? known->second
                             : was_absent(question.path) ? kAbsent
                                                         : answer_to(view_, question, FileDetail::Stamp);
  // What a run makes below a new folder often has a random name, and the folder's absence stands for it all.
  if (answer == kAbsent && was_absent(folder_above(question.path))) return ask({folder_above(question.path)});
  asked_.emplace(question, answer);
}

void QuestionLog::add_tree(const std::string& path, std::set<std::string>& open) {
  ask({path, FileQuestion::Bytes});
  std::error_code absent;
  const std::string real = fs::canonical(path, absent);
  const bool holds_the_project = real == "/" || (real != view_.folder && is_within(view_.folder, real));
  if (!fs::is_directory(real, absent) || holds_the_project || !open.insert(real).second) return;
  ask({path, FileQuestion::Listing});
  for (const fs::directory_entry& entry : entries_in_view(view_, path)) add_tree(entry.path(), open);
  open.erase(real);
}

void QuestionLog::add(const std::string& path, Aspect aspect) {
  if (!path.starts_with('/') || is_made_by_the_kernel(path) || is_python_bytecode(path)) return;
  if (aspect == Aspect::Name) return ask({path, FileQuestion::Name});
  if (aspect == Aspect::Listing) return ask({path, FileQuestion::Listing});
  if (std::set<std::string> open; aspect == Aspect::Subtree) return add_tree(path, open);
  // Exact times are not compared, so a file's bytes must stand for its time too, as where Python keeps bytecode.
  ask({path, FileQuestion::Bytes});
  std::error_code absent;
  if (!is_within(path, view_.folder) || path.ends_with(".py") || is_out_of_view(view_, path)) return;
  if (was_absent(path) || !fs::is_regular_file(path, absent)) return;
  if (aspect == Aspect::Size) of_times_.insert({path, FileQuestion::Time});
  // No trace shows that the time of an open file was asked for.
  if (aspect == Aspect::Content && has_a_data_extension(path)) of_times_.insert({path, FileQuestion::Age});
}

FileQuestions QuestionLog::questions() const {
  FileQuestions questions = of_times_;
  for (const auto& [question, answer] : asked_) questions.insert(question);
  return questions;
}

std::optional<std::string> QuestionLog::changed_path(const FileView& now) const {
  for (const auto& [question, answer] : asked_) {
    if (answer_to(now, question, FileDetail::Stamp) != answer) return question.path;
  }
  return std::nullopt;
}

}  // namespace rerunproof::cli
