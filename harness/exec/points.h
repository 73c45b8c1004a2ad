#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/layout.h"
#include "model/scenario.h"

namespace rerunproof {

// Names the points of one command, in the order in which they come.
class PointNamer {
 public:
  PointNamer(const Layout& layout, Stage stage) : layout_(layout), stage_(stage) {}

  // Nothing if the operation is no point. A lock counts as one, since only a watch for pauses reports locks.
  std::optional<Point> name(const Operation& operation);

 private:
  struct Count {
    std::uint64_t calls = 0;
    std::string shape;
  };
  using CallOnFile = std::pair<std::string, std::string>;

  const Layout& layout_;
  Stage stage_;
  std::map<CallOnFile, Count> by_file_;
  std::map<CallOnFile, std::uint64_t> by_shape_;
};

bool is_same_point(const Point& one, const Point& other, bool by_shape);

// A point as a recording saw it.
struct SweepPoint {
  Point point;
  Effect effect = Effect::Write;
  bool by_first_process = true;
  std::size_t world = 0;  // In Sweep::worlds.
};

// Whether this kind of fault means anything at that point.
bool can_strike(FaultKind kind, const SweepPoint& point);

// What one traced run of a command shows of every point in it.
struct Sweep {
  std::vector<SweepPoint> points;
  std::vector<WorldPtr> worlds;  // What the fault leaves. Neighbouring points that leave the same share one.
  bool trusted = true;           // If not, the worlds only hint at where the state changes, and kills must be real.

  // By name, or failing that by shape.
  const SweepPoint* find(const Point& point) const;

  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> by_name;  // (call, file): indices in order.
};

}  // namespace rerunproof
