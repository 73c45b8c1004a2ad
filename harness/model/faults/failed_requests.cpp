#include "model/fault_type.h"

namespace rerunproof::faults {
namespace {

constexpr int kServiceUnavailable = 503;

bool is_on_a_proxy(const PointTraits& point) { return point.wire.moment != Moment::None; }
bool can_take_a_status(const PointTraits& point) { return point.wire.takes_status; }

}  // namespace

extern const FaultType kDisconnect = {.name = "disconnect",
                                      .noun = "a dropped connection",
                                      .clause = "drop its connection just before {point}{outage}",
                                      .check = "connection",
                                      .means = FaultType::Means::FailRequest,
                                      .number = 0,
                                      .can_strike = is_on_a_proxy};

extern const FaultType kUnavailable = {.name = "http-503",
                                       .noun = "an HTTP 503",
                                       .clause = "send it a 503 in place of {point}{outage}",
                                       .check = "connection",
                                       .means = FaultType::Means::FailRequest,
                                       .number = kServiceUnavailable,
                                       .can_strike = can_take_a_status};

}  // namespace rerunproof::faults
