#include "engine/exec/points.h"

#include <algorithm>

#include "model/operation_names.h"

namespace rerunproof {

bool PointNamer::is_point(const Operation& operation) const {
  if (changes_state(operation.effect)) return layout_.is_point(operation);
  if (operation.effect == Effect::Output) return true;
  // A read begins with its first lock. A reader of a WAL always holds one, on the index.
  if (names_reads_) return !operation.nested || operation.path.ends_with("-shm");
  // SQLite keeps a WAL's locks in its index, which is scratch otherwise.
  return operation.effect == Effect::Lock &&
         (!layout_.is_scratch(operation.path) || layout_.role_of(operation.path) == FileRole::Index);
}

std::optional<Point> PointNamer::name(const Operation& operation) {
  if (!is_point(operation)) return std::nullopt;
  if (operation.effect == Effect::Output) {
    const std::uint64_t nth = ++by_file_[{"output", operation.path}].calls;
    return Point{stage_, "output", operation.path, nth, operation.path, nth};
  }
  Point point{.stage = stage_,
              .call = name_of(operation),
              .file = operation.path,
              .moment = operation.wire.moment,
              .removes = operation.wire.removes};
  if (operation.effect == Effect::Exit) point = {.stage = stage_, .call = "exit"};
  // A traced send names its peer, whose port differs from worker to worker.
  if (operation.effect == Effect::Send && operation.process != 0) point.file.clear();
  if (point.file.empty() && operation.effect == Effect::Rename) point.file = operation.from;

  const auto [count, is_new] = by_file_.try_emplace({point.call, point.file});
  if (is_new && operation.effect != Effect::Send) count->second.shape = layout_.shape_of(point.file);
  if (is_new && operation.effect == Effect::Send)
    count->second.shape = operation.shape.empty() ? point.file : operation.shape;
  point.nth = ++count->second.calls;
  point.shape = count->second.shape;
  point.shape_nth = ++by_shape_[{point.call, point.shape}];
  return point;
}

SystemCallName PointNamer::name_by_system_call(const Operation& operation, const Point& point) {
  if (operation.effect == Effect::Output) return {};
  return {operation.call, ++system_calls_by_file_[{operation.call, point.file}],
          ++system_calls_by_shape_[{operation.call, point.shape}]};
}

bool is_same_point(const Point& one, const Point& other, bool by_shape) {
  if (one.stage != other.stage || one.call != other.call) return false;
  return by_shape ? one.shape == other.shape && one.shape_nth == other.shape_nth
                  : one.file == other.file && one.nth == other.nth;
}

void Sweep::add(SweepPoint point) {
  by_name[{point.point.call, point.point.file}].push_back(points.size());
  points.push_back(std::move(point));
}

const SweepPoint* Sweep::find(const Point& point) const {
  if (const auto named = by_name.find({point.call, point.file}); named != by_name.end()) {
    const auto found = std::partition_point(named->second.begin(), named->second.end(),
                                            [&](std::size_t index) { return points[index].point.nth < point.nth; });
    if (found != named->second.end() && is_same_point(points[*found].point, point, false)) return &points[*found];
  }
  const auto found = std::find_if(points.begin(), points.end(),
                                  [&](const SweepPoint& each) { return is_same_point(each.point, point, true); });
  return found == points.end() ? nullptr : &*found;
}

Point Sweep::by_effect(Point point) const {
  if (!point.call.starts_with(kBySystemCall)) return point;
  point.call.erase(0, kBySystemCall.size());
  for (const bool by_shape : {false, true}) {
    for (const SweepPoint& each : points) {
      const auto& [call, nth, shape_nth] = each.system_call;
      if (is_same_point({each.point.stage, call, each.point.file, nth, each.point.shape, shape_nth}, point, by_shape))
        return each.point;
    }
  }
  // This machine may have no such call.
  point.call = name_of_effect_of(point.call).value_or(point.call);
  return point;
}

}  // namespace rerunproof
