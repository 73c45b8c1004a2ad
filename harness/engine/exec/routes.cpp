#include "engine/exec/routes.h"

#include <algorithm>
#include <utility>

#include "engine/exec/failed_run.h"
#include "engine/exec/refusal.h"
#include "support/cancellation.h"

namespace rerunproof {
namespace {

using namespace std::chrono_literals;

constexpr auto kHangUpTick = 100ms;
constexpr int kTicksToFinish = 300;  // Then a dead client's request is ended, which undoes it.
constexpr int kTicksToGiveUp = 1200;
constexpr auto kSilence = 100ms;           // A client that is only slow costs one more run.
constexpr auto kTimeToStartAServer = 10s;  // A pipeline may poll a database that it has just started itself.
constexpr std::size_t kMostSilentProbes = 8;
constexpr std::size_t kMostDials = 4096;

const ServerKind& kind_that_speaks_first() {
  return **std::ranges::find_if(all_server_kinds(), [](const ServerKind* kind) { return !kind->greeting.empty(); });
}

// Waits for the client's first bytes, and looks through any TLS.
bool await_first_bytes(wire::Channel& channel, const Destination& destination) {
  if (channel.received.empty() && !channel.await()) return false;
  if (!wire::starts_tls(channel.received)) return true;
  channel.accept_tls(destination.hosts);
  return !channel.received.empty() || channel.await();
}

}  // namespace

class Routes::View : public Network {
 public:
  View(Routes& routes, Role role) : routes_(routes), role_(role) {}

  Route route(const Destination& destination) const override { return routes_.route(destination, role_); }

  void take(const Destination& destination, Descriptor listener) override {
    routes_.update(destination, [](Dial& dial) { dial.was_accepted = true; });
    routes_.connections_.accept(std::move(listener), [&routes = routes_, destination, role = role_](auto& channel) {
      routes.serve(channel, destination, role);
    });
  }

  void reached(const Destination& destination) override {
    if (role_ == Role::Store) return routes_.table_.add_to_store(destination);
    routes_.update(destination, [](Dial& dial) { dial.was_answered = true; });
    const std::string name = routes_.table_.allowance_for(destination).value_or("");
    if (name.empty()) return;
    routes_.notes_.add_blind_spots({{name, BlindSpot::Kind::Server,
                                     "The pipeline talks to this server, which is no target: it is neither reset nor "
                                     "compared."}});
  }

  void refused(const Destination& destination) override {
    if (role_ != Role::StoreTrial) return routes_.refuse(destination);
    routes_.table_.add_to_store(destination);
    has_dialled_ = true;
  }

  void bound(const Destination& destination) override { routes_.note_own_server(destination); }

  bool answers_names() const override {
    const auto has_a_name = [](const Served& served) { return !served.addresses.empty(); };
    return !routes_.table_.config().network || std::ranges::any_of(routes_.targets_.served(), has_a_name);
  }

  bool ends_run() const override { return role_ >= Role::Store ? has_dialled_.load() : routes_.is_hopeless(); }

 private:
  Routes& routes_;
  Role role_;
  std::atomic<bool> has_dialled_ = false;
};

std::shared_ptr<Network> Routes::network_for(Role role) { return std::make_shared<View>(*this, role); }

const Served* Routes::named(const Destination& destination) const {
  const auto names_it = [&](const std::string& address) { return destination.matches(address); };
  const std::vector<Served>& all = targets_.served();
  auto found =
      std::ranges::find_if(all, [&](const Served& each) { return std::ranges::any_of(each.addresses, names_it); });
  // A client that spells out its host may still take its port from the environment.
  if (found == all.end()) found = std::ranges::find(all, destination.port, &Served::port);
  return found == all.end() ? nullptr : &*found;
}

const Served* Routes::stand_in_for(const Peer& peer) const {
  const auto fits = [&](const Served& each) { return each.kind == peer.kind && each.takes_any; };
  const std::vector<Served>& all = targets_.served();
  return std::ranges::count_if(all, fits) == 1 ? &*std::ranges::find_if(all, fits) : nullptr;
}

bool Routes::leads_to_a_source(const Destination& destination) const {
  const Served* served = named(destination);
  if (served == nullptr) served = stand_in_for(table_.peer_at(destination));
  return served != nullptr && served->is_source;
}

Route Routes::route(const Destination& destination, Role role) const {
  const Peer peer = table_.peer_at(destination);
  const bool is_stream = destination.is_stream || (destination.kind == Destination::Kind::Socket && peer.is_database);
  if (role == Role::StoreTrial) return Route::Refused;
  if (peer.is_own && role != Role::Store) return Route::Refused;
  if (is_stream && named(destination) != nullptr) return Route::Harness;
  if (role == Role::Store || table_.allowance_for(destination)) return Route::Real;
  // The client goes on to 127.0.0.1 if that is the address which the user has allowed.
  const bool has_an_allowed_twin =
      destination.hosts.front() == "::1" && table_.allowance_for({destination.kind, {"127.0.0.1"}, destination.port});
  if (!is_stream || peer.is_closed || has_an_allowed_twin) return Route::Refused;
  if (peer.kind != nullptr) return stand_in_for(peer) != nullptr ? Route::Harness : Route::Refused;
  return table_.may_probe(destination) ? Route::Harness : Route::Refused;
}

// Learns what the client takes the address for. Gives the endpoint for it, if this connection is still of use.
const Served* Routes::recognise(wire::Channel& channel, const Destination& destination) {
  const bool is_greeted = !table_.peer_at(destination).client_speaks_first && !channel.await(kSilence);
  if (is_greeted) channel.send(kind_that_speaks_first().greeting);
  const bool speaks = !channel.received.empty() || channel.await();
  update(destination, [&](Dial& dial) { (speaks ? dial.has_spoken : dial.was_probed) = true; });
  if (!speaks) return nullptr;
  // Only a scenario that may need it trusts the throwaway authority.
  const bool is_tls = wire::starts_tls(channel.received);
  const bool is_readable = !is_tls || (targets_.needs_trust() && await_first_bytes(channel, destination));
  Peer peer = is_readable ? peer_by_bytes(channel.received) : peer_by_bytes("GET / ");
  if (is_tls && !is_readable && targets_.needs_trust() && (is_greeted || !table_.is_distrusted()) &&
      !table_.peer_at(destination).client_speaks_first) {
    // It may be any protocol, so the next run tries again, with no greeting and with more of the client's trust.
    if (!is_greeted) table_.note_distrust();
    table_.learn(destination, {.client_speaks_first = true});
    run_again();
    return nullptr;
  }
  peer.uses_tls = is_tls;
  table_.learn(destination, peer);
  const Served* served = is_readable ? stand_in_for(peer) : nullptr;
  if (served == nullptr) refuse(destination);
  if (served != nullptr && is_greeted) run_again();
  return is_greeted ? nullptr : served;
}

void Routes::serve(wire::Channel& channel, const Destination& destination, Role role) {
  const Served* served = named(destination);
  const bool is_named = served != nullptr;
  if (!is_named) served = stand_in_for(table_.peer_at(destination));
  if (served == nullptr) served = recognise(channel, destination);
  if (served == nullptr) return;
  update(destination, [](Dial& dial) { dial.has_spoken = true; });
  bool is_refused = false;
  Client client{channel, destination, role == Role::Pipeline ? &gate() : nullptr, [&] { is_refused = true; }};
  if (!served->kind->greeting.empty() || await_first_bytes(channel, destination)) served->endpoint->serve(client);
  if (channel.was_distrusted() && table_.note_distrust()) run_again();
  if (is_refused || channel.was_distrusted()) {
    table_.learn(destination, {served->kind, served->kind->noun, false, channel.has_tls(), true});
    refuse(destination);
  } else if (served->kind->make_database != nullptr) {
    notes_.add_client(served->kind->name, is_named ? "" : name_in_config(destination));
  }
}

void Routes::update(const Destination& destination, const std::function<void(Dial&)>& change) {
  const auto traffic = traffic_.lock();
  if (traffic->dials.size() == kMostDials) return;
  Dial& dial = traffic->dials.try_emplace(destination.place(), Dial{destination}).first->second;
  change(dial);
}

void Routes::refuse(const Destination& destination) {
  update(destination, [&](Dial& dial) {
    if (!dial.refused_at) dial.refused_at = std::chrono::steady_clock::now();
  });
}

void Routes::run_again() { traffic_.lock()->must_run_again = true; }

// Until now its clients should have found nobody there.
void Routes::note_own_server(const Destination& destination) {
  table_.learn(destination, {.is_own = true});
  const auto traffic = traffic_.lock();
  const auto dial = traffic->dials.find(destination.place());
  if (dial == traffic->dials.end() || !dial->second.was_accepted || std::exchange(traffic->must_run_again, true))
    return;
  table_.count_misled_run();
}

bool Routes::is_hopeless() const {
  const auto traffic = traffic_.lock();
  std::size_t silent = 0;
  for (const auto& [place, dial] : traffic->dials) {
    const Peer peer = table_.peer_at(dial.destination);
    const bool is_local = dial.destination.kind != Destination::Kind::Remote;
    silent += is_local && dial.was_accepted && !dial.has_spoken ? 1 : 0;
    if (peer.is_database && dial.refused_at && !dial.was_answered &&
        std::chrono::steady_clock::now() >= *dial.refused_at + (is_local ? kTimeToStartAServer : 0s))
      return true;
  }
  return traffic->must_run_again || silent > kMostSilentProbes;
}

std::exception_ptr Routes::hang_up(int ticks_to_finish) {
  for (int tick = 0; !connections_.hang_up(kHangUpTick); ++tick) {
    if (tick == kTicksToGiveUp) throw Doubt("a throwaway server does not end a dead pipeline's requests");
    if (tick < ticks_to_finish && cancelling_signal() == 0) continue;
    for (Endpoint* endpoint : targets_.endpoints()) endpoint->interrupt();
  }
  return connections_.reopen();
}

void Routes::report(const Traffic& traffic) {
  bool was_misled = false;
  for (const auto& [place, dial] : traffic.dials) {
    const Peer peer = table_.peer_at(dial.destination);
    // It was told that a server is ready, and then refused, where it might have waited for its own.
    was_misled = was_misled || (dial.was_probed && dial.refused_at && !peer.is_own);
    if (!dial.was_accepted || dial.has_spoken || peer.kind != nullptr || peer.is_own || named(dial.destination))
      continue;
    // It only asked whether anybody is there, and from now on is told the truth.
    table_.learn(dial.destination, {.is_closed = true});
    was_misled = true;
  }
  if (was_misled) table_.count_misled_run();
  if (was_misled || traffic.must_run_again) throw RunAgain();

  bool needs_a_database = false;
  for (const auto& [place, dial] : traffic.dials) {
    const Peer peer = table_.peer_at(dial.destination);
    if (!dial.refused_at || dial.was_answered || peer.is_own) continue;
    notes_.add_refusal(refusal_of(dial.destination, peer, table_.config()));
    needs_a_database = needs_a_database || peer.is_database;
  }
  // Even if it did without, it has not done what it does on any other day.
  if (needs_a_database) throw FailedRun("the pipeline uses a database that is no target", "", notes_);
}

void Routes::settle() {
  if (const std::exception_ptr error = hang_up(kTicksToFinish)) std::rethrow_exception(error);
  throw_if_cancelled();
  report(std::exchange(*traffic_.lock(), {}));
  for (Endpoint* endpoint : targets_.endpoints()) endpoint->settle();
}

void Routes::abandon() {
  hang_up(0);
  for (Endpoint* endpoint : targets_.endpoints()) endpoint->abandon();
  *traffic_.lock() = {};
}

}  // namespace rerunproof
