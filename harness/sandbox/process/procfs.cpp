#include "sandbox/process/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <filesystem>
#include <fstream>

#include "model/text.h"
#include "support/files.h"

namespace rerunproof::procfs {
namespace {

// Every field that is needed comes early in its file.
std::string start_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char text[4096];
  const ssize_t bytes = file ? ::read(file.get(), text, sizeof text) : 0;
  return {text, static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label, int base = 10) {
  const std::size_t at = text.find(label);
  std::uint64_t number = 0;
  if (at == std::string_view::npos) return std::nullopt;
  std::from_chars(text.data() + at + label.size(), text.data() + text.size(), number, base);
  return number;
}

std::uint64_t status_field(pid_t thread, std::string_view label) {
  return number_after(start_of(entry(thread, "status")), label).value_or(0);
}

template <typename Value>
Value read_at(const Descriptor& file, std::uint64_t offset) {
  Value value = {};
  return ::pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) > 0 ? value : Value{};
}

bool has_interpreter(const Descriptor& program, const Elf64_Ehdr& header) {
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    if (read_at<Elf64_Phdr>(program, header.e_phoff + index * header.e_phentsize).p_type == PT_INTERP) return true;
  }
  return false;
}

bool has_section(const Descriptor& program, const Elf64_Ehdr& header, std::string_view name) {
  const auto table = read_at<Elf64_Shdr>(program, header.e_shoff + header.e_shstrndx * sizeof(Elf64_Shdr));
  const auto names = read_at<std::array<char, 4096>>(program, table.sh_offset);
  return std::string_view(names.data(), std::min<std::size_t>(names.size(), table.sh_size)).find(name) !=
         std::string_view::npos;
}

}  // namespace

std::string entry(pid_t thread, std::string_view name) { return fmt::format("/proc/{}/{}", thread, name); }

std::string descriptor_entry(pid_t thread, int descriptor) { return fmt::format("/proc/{}/fd/{}", thread, descriptor); }

std::string link_target(const std::string& link) {
  char target[PATH_MAX];
  const ssize_t length = ::readlink(link.c_str(), target, sizeof target);
  return {target, static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  std::error_code gone;
  for (std::filesystem::directory_iterator next(folder, gone); next != end(next); next.increment(gone)) {
    const std::string name = next->path().filename();
    if (int number = 0; std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc())
      numbers.push_back(number);
  }
  return numbers;
}

pid_t process_in(std::string_view path) {
  return path.starts_with("/proc/") ? static_cast<pid_t>(number_after(path, "/proc/").value_or(0)) : 0;
}

pid_t process_behind(pid_t thread, int descriptor) {
  // A process's folder in /proc serves as well as a pidfd.
  if (const pid_t process = process_in(link_target(descriptor_entry(thread, descriptor)))) return process;
  const std::string details = start_of(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor));
  return static_cast<pid_t>(number_after(details, "\nPid:\t").value_or(0));
}

bool holds_terminal(pid_t process, unsigned number) {
  return std::ranges::any_of(numbers_in(entry(process, "fd")), [&](int descriptor) {
    return number_after(start_of(fmt::format("/proc/{}/fdinfo/{}", process, descriptor)), "\ntty-index:\t") == number;
  });
}

pid_t process_of(pid_t thread) { return static_cast<pid_t>(status_field(thread, "\nTgid:\t")); }

bool is_only_thread(pid_t thread) { return status_field(thread, "\nThreads:\t") == 1; }

pid_t tracer_of(pid_t thread) { return static_cast<pid_t>(status_field(thread, "\nTracerPid:\t")); }

bool has_ended(pid_t thread) {
  const std::string status = start_of(entry(thread, "status"));
  const bool is_dead =
      status.find("\nState:\tZ") != std::string::npos || status.find("\nState:\tX") != std::string::npos;
  return is_dead && number_after(status, "\nThreads:\t") <= 1U;
}

std::pair<uid_t, gid_t> user_and_group(pid_t thread) {
  const std::string status = start_of(entry(thread, "status"));
  // The effective id follows the real one.
  const auto effective = [&](std::string_view label) {
    const std::size_t at = status.find(label);
    return at == std::string::npos ? 0 : number_after(status.substr(at + label.size()), "\t").value_or(0);
  };
  return {effective("\nUid:\t"), effective("\nGid:\t")};
}

bool differs_in_namespace(pid_t thread, pid_t other, std::string_view kind) {
  const std::string name = fmt::format("ns/{}", kind);
  const std::string one = link_target(entry(thread, name));
  const std::string another = link_target(entry(other, name));
  return !one.empty() && !another.empty() && one != another;
}

std::string program_name(pid_t thread) { return std::string(trim(start_of(entry(thread, "comm")))); }

bool is_idle(pid_t thread) {
  const std::string text = start_of(fmt::format("/proc/{0}/task/{0}/stat", thread));
  const std::size_t name_end = text.rfind(") ");
  return name_end == std::string::npos || std::string_view("SZX").find(text[name_end + 2]) != std::string_view::npos;
}

std::uint64_t sleep_count(pid_t thread) { return status_field(thread, "\nvoluntary_ctxt_switches:\t"); }

Wait wait_of(pid_t thread) {
  // The call's number, and then its arguments.
  const std::string text = start_of(fmt::format("/proc/{0}/task/{0}/syscall", thread));
  const std::uint64_t call = number_after(text, "").value_or(0);
  if (call == SYS_flock || call == SYS_fcntl) return Wait::Lock;
  const bool selects_nothing = call == SYS_pselect6 && number_after(text, " 0x", 16) == 0U;
  return call == SYS_nanosleep || call == SYS_clock_nanosleep || selects_nothing ? Wait::Time : Wait::Other;
}

bool holds_lock(pid_t thread, int descriptor) {
  return start_of(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor)).find("\nlock:") != std::string::npos;
}

bool ignores_preload(pid_t thread) {
  const Descriptor program(::open(entry(thread, "exe").c_str(), O_RDONLY | O_CLOEXEC));
  if (!program) return false;
  const auto header = read_at<Elf64_Ehdr>(program, 0);
  // The loader, when it is run by name, has no interpreter either. Unlike a static program, it defines versions.
  const bool is_dynamic = has_interpreter(program, header) || has_section(program, header, ".gnu.version_d");
  return !is_dynamic || has_section(program, header, ".go.buildinfo");
}

std::optional<OpenFile> open_file(pid_t thread, int descriptor) {
  const std::string text = start_of(fmt::format("/proc/{}/fdinfo/{}", thread, descriptor));
  const auto position = number_after(text, "pos:\t");
  const auto flags = number_after(text, "flags:\t", 8);
  if (!position || !flags) return std::nullopt;
  return OpenFile{*position, static_cast<int>(*flags)};
}

std::string mapped_file(pid_t thread, std::uint64_t address) {
  std::ifstream maps(entry(thread, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (address >= number_after(line, "-", 16).value_or(0)) continue;
    const std::size_t path = line.find('/');
    const bool inside = address >= number_after(line, "", 16).value_or(0);
    return inside && path != std::string::npos ? line.substr(path) : "";
  }
  return {};
}

}  // namespace rerunproof::procfs
