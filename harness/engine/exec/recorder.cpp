#include "engine/exec/recorder.h"

#include <fmt/core.h>

#include <utility>

#include "model/text.h"

namespace rerunproof {
namespace {

// Every retry is recorded, so saving each commit of a long one would cost the square of their number.
constexpr std::size_t kMostStatesOfARetry = 16;

}  // namespace

Recorder::Recorder(const Layout& layout, Worker& worker, const World& start, Stage stage, Recording recording)
    : layout_(layout),
      folder_(worker.folder()),
      start_(start),
      namer_(layout, stage, recording == Recording::Reads),
      servers_(worker.targets().servers()),
      recording_(recording),
      tree_(start.tree),
      time_marks_(start.time_marks),
      world_(std::make_shared<World>(start)) {
  if (servers_.empty() || recording == Recording::Kills || recording == Recording::States) committed_ = start.servers;
  if (const std::optional<PowerLoss> loss = loss_of(recording)) {
    disk_.emplace(start.tree);
    loss_ = *loss;
  } else {
    view_ = worker.targets().follow(worker.workspace());
    start_key_ = key_ = view_->key();
  }
}

void Recorder::before(const Operation& operation, bool by_first_process) {
  std::optional<Point> point = namer_.name(operation);
  if (!point) return;
  SystemCallName system_call = namer_.name_by_system_call(operation, *point);
  // Nothing becomes durable in the middle of a series of writes to one file.
  const bool mid_series = operation.effect == Effect::Write && previous_.effect == Effect::Write &&
                          operation.path == previous_.path && !previous_.synced;
  previous_ = operation;
  if (disk_ && mid_series) return;

  // A message to a server may come from another thread, while the files are not at rest.
  if (operation.effect != Effect::Send) read_mapped_files();
  read_servers(operation.effect == Effect::Exit);
  sweep_.add({.point = *point,
              .traits = {operation.effect, point->stage, by_first_process, operation.wire, operation.nested},
              .world = world_now(),
              .system_call = std::move(system_call)});
  if (operation.effect != Effect::Map) return;
  if (layout_.is_of_a_store(operation.path)) {
    mapped_store_ = operation.path;
  } else {
    mapped_.insert(layout_.paths().in_tree(operation.path));
  }
}

void Recorder::after(const Operation& operation) {
  if (operation.effect >= Effect::Send || (operation.effect == Effect::Sync && !disk_)) return;
  const Operation in_tree = layout_.paths().in_tree(operation);
  follow(in_tree);
  follow_mappings(in_tree);
  const Tree was = start_.tree.at(in_tree.path);
  const bool only_has_a_new_time = was.kind() == Tree::Kind::File && was.digest() == tree_.at(in_tree.path).digest();
  const bool sets_a_time = operation.call.find("utime") != std::string::npos;
  if (!operation.path.empty() && (sets_a_time || only_has_a_new_time) && layout_.may_be_a_time_mark(operation.path))
    time_marks_.insert(in_tree.path);
  // Renaming a folder moves any store in it.
  if (view_ && (layout_.is_of_a_store(operation.path) || operation.effect == Effect::Rename)) {
    Operation relative = operation;
    for (std::string* path : {&relative.path, &relative.from}) *path = layout_.paths().relative(*path);
    view_->follow(relative);
    key_.reset();
  }
  previous_.synced = operation.synced;
  // The pipeline is running now, and at its next point it would have to wait.
  if (view_ && layout_.is_point(operation)) world_now();
}

void Recorder::taken(const std::string& path) {
  for (const std::string& in_tree : {layout_.paths().in_tree(path), layout_.paths().mark_in_tree(path)}) {
    tree_ = folder_.follow({.effect = Effect::Create, .path = in_tree});
    if (disk_) disk_->adopt(in_tree, tree_);
  }
  if (tree_.at(layout_.paths().in_tree(path)).kind() == Tree::Kind::File && layout_.may_be_a_time_mark(path))
    time_marks_.insert(layout_.paths().in_tree(path));
}

void Recorder::follow(const Operation& in_tree) {
  tree_ = folder_.follow(in_tree);
  if (disk_) disk_->apply(in_tree, tree_);
  changed_ = true;
}

void Recorder::follow_mappings(const Operation& in_tree) {
  if (in_tree.effect == Effect::Remove) mapped_.erase(in_tree.path);
  if (in_tree.from.empty() || in_tree.path.empty()) return;
  for (const std::string& name : std::set(mapped_)) {
    if (is_within(name, in_tree.from)) mapped_.insert(in_tree.path + name.substr(in_tree.from.size()));
  }
}

void Recorder::read_mapped_files() {
  std::erase_if(mapped_, [&](const std::string& in_tree) { return !tree_.at(in_tree); });
  for (const std::string& in_tree : mapped_) follow({.effect = Effect::Write, .path = in_tree});
}

void Recorder::read_servers(bool is_last) {
  for (std::size_t i = 0; committed_ && i < servers_.size(); ++i) {
    const std::optional<std::string> name = servers_[i]->save_committed(is_last);
    if (name == "" || name == committed_->at(i)) continue;
    if (!name || (recording_ == Recording::States && ++server_states_ > kMostStatesOfARetry)) return committed_.reset();
    committed_->at(i) = *name;
    changed_ = true;
  }
}

const WorldPtr& Recorder::world_now() {
  if (!std::exchange(changed_, false)) return world_;
  if (view_ && !key_) key_ = view_->key();
  const Tree tree = disk_ ? disk_->after_power_cut(loss_) : tree_;
  World world = layout_.successor(*world_, tree, disk_ ? layout_.time_marks(start_, tree) : time_marks_);
  world.recovered = key_;
  if (committed_) world.servers = *committed_;
  return world_ = std::make_shared<World>(std::move(world));
}

std::string Recorder::verify(World& end) {
  sweep_.trusted = false;
  if (!committed_)
    return recording_ == Recording::Kills ? "what a server had committed could not be saved during the run" : "";
  if (!mapped_store_.empty()) return fmt::format("{} is written through a shared mapping", mapped_store_);
  if (layout_.successor(end, tree_, end.time_marks).files != end.files)
    return "files changed in a way that no system call showed";
  sweep_.trusted = true;
  if (view_) end.recovered = view_->key();
  return {};
}

}  // namespace rerunproof
