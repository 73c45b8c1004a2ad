#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/exec/layout.h"
#include "model/fault_type.h"
#include "model/scenario.h"

namespace rerunproof {

// How a case of version 1 knows a point: by its system call, with only that call counted.
struct SystemCallName {
  std::string call;
  std::uint64_t nth = 0;
  std::uint64_t shape_nth = 0;
};

// Names the points of one command, in the order in which they come.
class PointNamer {
 public:
  PointNamer(const Layout& layout, Stage stage, bool names_reads = false)
      : layout_(layout), stage_(stage), names_reads_(names_reads) {}

  // Nothing if the operation is no point. A lock counts as one, since only a watch for pauses reports locks.
  std::optional<Point> name(const Operation& operation);
  // To be asked of every point, or of none.
  SystemCallName name_by_system_call(const Operation& operation, const Point& point);

 private:
  struct Count {
    std::uint64_t calls = 0;
    std::string shape;
  };
  using CallOnFile = std::pair<std::string, std::string>;

  bool is_point(const Operation& operation) const;

  const Layout& layout_;
  Stage stage_;
  bool names_reads_;
  std::map<CallOnFile, Count> by_file_;
  std::map<CallOnFile, std::uint64_t> by_shape_;
  std::map<CallOnFile, std::uint64_t> system_calls_by_file_;
  std::map<CallOnFile, std::uint64_t> system_calls_by_shape_;
};

bool is_same_point(const Point& one, const Point& other, bool by_shape);

// A point as a recording saw it.
struct SweepPoint {
  Point point;
  PointTraits traits;
  WorldPtr world;         // What the fault leaves there. Null if it was not kept.
  std::size_t state = 0;  // Neighbouring points that leave the same kind of world have the same number.
  SystemCallName system_call = {};
};

// What one traced run of a command shows of every point in it.
struct Sweep {
  std::vector<SweepPoint> points;
  bool trusted = true;  // If not, the states only hint at where the world changes, and kills must be real.
  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> by_name;  // (call, file): indices in order.

  void add(SweepPoint point);
  // By name, or failing that by shape.
  const SweepPoint* find(const Point& point) const;
  // The point by its effect, if it is named by a system call.
  Point by_effect(Point point) const;
};

}  // namespace rerunproof
