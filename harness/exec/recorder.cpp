#include "exec/recorder.h"

#include <fmt/core.h>

namespace rerunproof {
namespace {

DiskModel::Loss model_of(PowerLoss loss) {
  if (loss == PowerLoss::Everything) return DiskModel::Loss::Everything;
  return loss == PowerLoss::Contents ? DiskModel::Loss::Contents : DiskModel::Loss::Names;
}

}  // namespace

Recorder::Recorder(const Layout& layout, Worker& worker, const World& start, Stage stage, std::optional<PowerLoss> loss)
    : layout_(layout), folder_(worker.folder()), namer_(layout, stage), start_(start), tree_(start.tree) {
  if (loss) {
    disk_.emplace(start.tree);
    loss_ = model_of(*loss);
  } else {
    view_ = worker.targets().follow(worker.workspace());
    start_key_ = key_ = view_->key();
  }
}

void Recorder::before(const Operation& operation, bool by_first_process) {
  std::optional<Point> point = namer_.name(operation);
  if (!point) return;
  // Nothing becomes durable in the middle of a series of writes to one file.
  const bool mid_series = operation.effect == Effect::Write && previous_.effect == Effect::Write &&
                          operation.path == previous_.path && !previous_.synced;
  previous_ = operation;
  if (disk_ && mid_series) return;

  if (changed_) disk_ ? add_unpowered_world() : add_killed_world();
  changed_ = false;
  if (operation.effect == Effect::Send) {
    // What a server makes of a message cannot be seen from here, so each may start a new state.
    last_world_.reset();
    changed_ = true;
  }
  sweep_.by_name[{point->call, point->file}].push_back(sweep_.points.size());
  sweep_.points.push_back({std::move(*point), operation.effect, by_first_process, sweep_.worlds.size() - 1});
}

void Recorder::after(const Operation& operation) {
  if (operation.effect >= Effect::Send || (operation.effect == Effect::Sync && !disk_)) return;
  const Operation in_tree = layout_.paths().in_tree(operation);
  if (operation.call.find("utime") != std::string::npos && layout_.may_be_a_time_mark(operation.path))
    start_.time_marks.insert(in_tree.path);
  tree_ = folder_.follow(in_tree);
  if (disk_) disk_->apply(in_tree, tree_);
  // Renaming a folder moves any store in it.
  const bool may_touch_a_store = layout_.is_of_a_store(operation.path) || operation.effect == Effect::Rename;
  if (view_ && may_touch_a_store) {
    Operation relative = operation;
    for (std::string* path : {&relative.path, &relative.from}) *path = layout_.paths().relative(*path);
    view_->follow(relative);
    key_.reset();
  }
  previous_.synced = operation.synced;
  changed_ = true;
  killed_.reset();
  // The pipeline is running now, and at its next point it would have to wait.
  if (view_ && layout_.is_point(operation)) killed_world();
}

void Recorder::taken(const std::string& path) {
  for (const std::string& in_tree : {layout_.paths().in_tree(path), layout_.paths().mark_in_tree(path)}) {
    tree_ = folder_.follow({.effect = Effect::Create, .path = in_tree});
    if (disk_) disk_->adopt(in_tree, tree_);
  }
}

const World& Recorder::killed_world() {
  if (!key_) key_ = view_->key();
  if (killed_) return *killed_;
  const TimeMarks marks = layout_.time_marks(start_, tree_);
  killed_ = {.tree = tree_,
             .files = layout_.digests_of(tree_, marks),
             .time_marks = marks,
             .crashed = true,
             .recovered = key_};
  return *killed_;
}

void Recorder::add_killed_world() {
  World world = killed_world();
  if (!last_world_ || last_world_->recovered != world.recovered || last_world_->files.others != world.files.others) {
    last_world_ = std::make_shared<World>(std::move(world));
    sweep_.worlds.push_back(last_world_);
    return;
  }
  // The world with most to recover stands for the rest, since only there can a retry mishandle the journal.
  world.stand_in = last_world_->stand_in || last_world_->files.stores != world.files.stores;
  last_world_->stand_in = world.stand_in;
  if (world.files.has_journal || !last_world_->files.has_journal) *last_world_ = std::move(world);
}

void Recorder::add_unpowered_world() {
  const Tree tree = disk_->after_power_cut(loss_);
  const TimeMarks marks = layout_.time_marks(start_, tree);
  const FileDigests files = layout_.digests_of(tree, marks);
  if (last_world_ && last_world_->files == files) return;
  last_world_ = std::make_shared<World>(World{.tree = tree, .files = files, .time_marks = marks, .crashed = true});
  sweep_.worlds.push_back(last_world_);
}

std::string Recorder::verify(World& end, const Outcome& outcome) {
  sweep_.trusted = false;
  if (!end.servers.empty()) return "a server's state cannot be recorded from outside";
  for (const std::string& path : outcome.shared_mappings) {
    if (!layout_.is_scratch(path)) return fmt::format("{} is written through a shared mapping", layout_.shape_of(path));
  }
  if (layout_.digests_of(tree_) != layout_.digests_of(end.tree))
    return "files changed in a way that no system call showed";
  sweep_.trusted = true;
  if (view_) end.recovered = view_->key();
  return {};
}

}  // namespace rerunproof
