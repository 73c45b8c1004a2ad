#include "tests/engine/memory_executor.h"

#include <fmt/core.h>

#include <array>

#include "model/text.h"

namespace rerunproof::test {
namespace {

constexpr const char* kFolder = "/project";

struct Killed {};

// One run, with the calls that a real process would make.
class Process {
 public:
  Process(const Snapshot& snapshot, const World& found, const Point* kill)
      : snapshot_(snapshot), world_(std::make_shared<World>(found)), kill_(kill) {}

  Tree look(const std::string& path, Aspect aspect) {
    footprint.add(paths().absolute(path), aspect);
    return world_->tree.at(paths().in_tree(path));
  }

  std::string text_of(const Tree& file) const { return read_content(*snapshot_.store, file); }

  void point(const std::string& call, const std::string& path = {}) {
    const std::uint64_t nth = ++calls_[call + " " + path];
    const Point here{.call = call, .file = path, .nth = nth, .shape = path, .shape_nth = nth};
    if (kill_ != nullptr && is_same_point(here, *kill_, false)) throw Killed();
    sweep.add({here, {call == "exit" ? Effect::Exit : Effect::Write}, world_});
  }

  void put(const std::string& path, const Tree& entry) {
    const Tree tree = world_->tree.with(paths().in_tree(path), entry);
    world_ = std::make_shared<World>(snapshot_.layout.successor(*world_, tree, {}));
  }

  void replace(const std::string& path, const Tree& entry) {
    put(path, entry);
    footprint.add(paths().absolute(path), Aspect::Overwritten);
  }

  Tree file(const std::string& text) const { return make_file(*snapshot_.store, text); }

  void append(const std::string& path, const std::string& line) {
    point("write", path);
    put(path, file(text_of(world_->tree.at(paths().in_tree(path))) + line + "\n"));
  }

  const WorldPtr& world() const { return world_; }

  Footprint footprint;
  Sweep sweep;

 private:
  const Paths& paths() const { return snapshot_.layout.paths(); }

  const Snapshot& snapshot_;
  WorldPtr world_;
  const Point* kill_;
  std::map<std::string, std::uint64_t> calls_;
};

// Gives an exit status if the run ends here.
std::optional<int> carry_out(Instruction::Kind kind, const std::string& path, const std::string& other,
                             std::string& value, Process& process) {
  const auto learn = [&](const std::string& text) { value = digest_of(value + text).hex().substr(0, 4); };
  switch (kind) {
    case Instruction::Write:
      process.look(path, Aspect::Writability);
      process.point("open", path);
      process.replace(path, process.file(""));
      process.append(path, value);
      break;
    case Instruction::Append:
    case Instruction::CheckIfEmpty: {
      const Tree log = process.look(path, Aspect::Emptiness);
      if (kind == Instruction::CheckIfEmpty) learn(log.size() == 0 ? "empty" : "not empty");
      process.append(path, value);
      break;
    }
    case Instruction::Rename:
      process.point("rename", path);
      if (const Tree moved = process.look(path, Aspect::Content); moved && path != other) {
        process.look(other, Aspect::Writability);
        process.put(path, {});
        process.replace(other, moved);
      }
      break;
    case Instruction::Remove:
      process.point("unlink", path);
      if (process.look(path, Aspect::Name)) process.replace(path, {});
      break;
    case Instruction::Lock:
      if (process.look(path, Aspect::Name)) return 1;
      process.point("open", path);
      process.replace(path, process.file(""));
      break;
    case Instruction::StopIfThere:
      if (process.look(path, Aspect::Name)) return 0;
      break;
    case Instruction::Read:
      learn(process.text_of(process.look(path, Aspect::Content)));
      break;
    case Instruction::Measure:
      learn(std::to_string(process.look(path, Aspect::Size).size()));
      break;
    case Instruction::CountBeside:
      learn(std::to_string(process.look(path.substr(0, path.find('/')), Aspect::Listing).names().size()));
      break;
  }
  return std::nullopt;
}

}  // namespace

std::string describe(const Program& program) {
  constexpr std::array kNames = {"write",         "append", "rename",  "remove",       "lock",
                                 "stop if there", "read",   "measure", "count beside", "check if empty"};
  std::string text;
  for (const Instruction& each : program)
    text +=
        fmt::format("{} {} {}\n", kNames.at(each.kind), each.path, each.kind == Instruction::Rename ? each.other : "");
  return text;
}

MemoryExecutor::MemoryExecutor(Program program, unsigned jobs)
    : program_(std::move(program)),
      jobs_(jobs),
      config_{.folder = kFolder, .run = {{"made-up"}}, .targets = {{"files", "out"}}, .batches = {{"1"}, {"2"}}},
      targets_(config_, scratch_.path(), {}) {
  const std::shared_ptr<BlockStore> store = open_block_store(scratch_.path() / "blocks");
  const Tree project = make_folder().with("out", make_folder()).with("work", make_folder());
  Layout layout(config_, {.folder = kFolder}, targets_, make_folder().with(Paths(kFolder).in_tree("."), project));
  const auto first = std::make_shared<World>(layout.first_world());
  snapshot_.emplace(Snapshot{.config = config_,
                             .store = store,
                             .inputs = Inputs(config_, store, project),
                             .layout = std::move(layout),
                             .first_world = first,
                             .pause = Duration::zero()});
}

Run MemoryExecutor::interpret(const RunRequest& request, const Point* kill) {
  notes_.add({}, false);
  const std::string& batch = request.invocation.values.at("batch");
  std::string value = batch;
  Process process(*snapshot_, request.world, kill);
  std::optional<int> status = is_flaky && is_flaky(request) ? std::optional(1) : std::nullopt;
  try {
    for (auto next = program_.begin(); next != program_.end() && !status; ++next)
      status = carry_out(next->kind, replace_all(next->path, "@", batch), replace_all(next->other, "@", batch), value,
                         process);
    process.point("exit");
  } catch (const Killed&) {
    return {.exit = {.succeeded = false, .status = 137}, .after = process.world()};
  }
  Run run{.exit = {.succeeded = status.value_or(0) == 0, .status = status.value_or(0)},
          .after = std::make_shared<World>(snapshot_->layout.successor(request.world, process.world()->tree, {})),
          .fired = kill == nullptr};
  if (request.recording != Recording::None) run.sweep = std::make_shared<Sweep>(process.sweep);
  if (request.takes_footprint) run.footprint = std::make_shared<Footprint>(process.footprint);
  return run;
}

State MemoryExecutor::read(const World& world, const ReadOptions& reading) {
  State state;
  Relation& relation = state.relations["out"] = {.columns = {"line"}};
  scan(world, "out", reading,
       [&](const auto& /*columns*/, const Row& row) {
         ++relation.rows;
         relation.digest += digest_of(row.front().text);
       },
       {});
  state.whole = relation.digest;
  return state;
}

void MemoryExecutor::scan(const World& world, const std::string& /*relation*/, const ReadOptions& /*reading*/,
                          const RowVisitor& visit, const RowSieve& /*sieve*/) {
  world.tree.at(snapshot_->layout.paths().in_tree("out")).for_each_file([&](const std::string& name, const Tree& file) {
    if (name.starts_with('.')) return;
    for (const std::string& line : split(read_content(*snapshot_->store, file), '\n')) {
      if (!line.empty()) visit({"line"}, {{CellKind::Text, name + ": " + line}});
    }
  });
}

}  // namespace rerunproof::test
