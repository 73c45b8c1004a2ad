#include "tests/run/generated_script.h"

#include <fmt/core.h>

#include <random>
#include <stdexcept>
#include <vector>

#include "model/text.h"

namespace rerunproof::test {
namespace {

// Each measures in one way only, and clears up without looking, so that no other call makes up for one that the
// supervisor misreads. In these, @ is a name in a folder, and $steps counts from 1.
struct Trail {
  const char* measure;  // Sets `found` to the number of steps that a dead run took.
  const char* start;
  const char* step;  // Takes step $n.
  const char* clear;
};

constexpr const char* kAppend = "echo x >> @";
constexpr const char* kEmpty = ": > @";
constexpr const char* kMark = ": > @$n";
constexpr const char* kUnmark = "rm -f $(printf '@%s ' $steps)";
constexpr const char* kMarkInFolder = ": > @.d/$n";
constexpr const char* kUnmarkInFolder = "rm -f $(printf '@.d/%s ' $steps)";

const std::vector<Trail> kTrails = {
    {"while read -r line; do found=$((found + 1)); done < @", kEmpty, kAppend, kEmpty},
    {"found=$(($(stat -c %s @) / 2))", kEmpty, kAppend, kEmpty},
    {"for n in $steps; do if [ -e @$n ]; then found=$n; fi; done", ":", kMark, kUnmark},
    {"for name in @.d/*; do [ \"$name\" = '@.d/*' ] || found=$((found + 1)); done", ":", kMarkInFolder,
     kUnmarkInFolder},
    {"read -r found < @ || found=0", ":", "echo $n > @.new; mv @.new @", kEmpty},
    {"found=$(sqlite3 @.db 'select count(*) from steps')", "sqlite3 @.db 'delete from steps'",
     "sqlite3 @.db \"insert into steps values ($n)\"", "sqlite3 @.db 'delete from steps'"},
    {"mv @ @.old 2> /dev/null || : > @.old; found=$(grep -c x @.old) || :", kEmpty, kAppend, ": > @; : > @.old"},
    {"found=$(readlink @.link) || found=0", ":", "ln -s $n @.link.$$; mv -T @.link.$$ @.link", "rm -f @.link"},
    {"for n in $steps; do (set -C; : > @$n) 2> /dev/null && break; found=$n; done", ":", kMark, kUnmark},
    {"ln -f @ @.same; found=$(grep -c x @.same) || :; rm @.same", kEmpty, kAppend, kEmpty},
    {". ./@", kEmpty, "echo found=$n >> @", kEmpty},
    {"mv @.d @.old.$$ 2> /dev/null && found=$(ls @.old.$$ | wc -l); rm -rf @.old.*", "mkdir @.d", kMarkInFolder,
     kUnmarkInFolder},
    {"found=$(python3 -IS -c 'import os; print(os.fstat(os.open(\"@\", os.O_PATH)).st_size // 2)')", kEmpty, kAppend,
     kEmpty},
    {"for n in $steps; do if [ -r @$n ]; then found=$n; fi; done", ":", kMark, kUnmark},
    {"found=$(python3 -IS -c 'print(open(\"@\", \"a\").tell() // 2)')", kEmpty, kAppend, kEmpty},
};

struct Switch {
  const char* is_on;
  const char* turn_on;
  const char* turn_off;
};

const std::vector<Switch> kSwitches = {
    {"[ 0 = 1 ]", "sed -i 's/\\[ 0 = 1/[ 1 = 1/' job.sh", "sed -i 's/\\[ 1 = 1/[ 0 = 1/' job.sh"},
    // Neither its size nor its time changes.
    {"grep -q 1 settings/mode", "echo 1 > settings/mode; touch -d 2020-01-01 settings/mode",
     "echo 0 > settings/mode; touch -d 2020-01-01 settings/mode"},
    {"[ -e settings/flag ]", ": > settings/flag", "rm -f settings/flag"},
    {"[ \"$(echo settings/*.on)\" != 'settings/*.on' ]", ": > settings/any.on", "rm -f settings/any.on"},
    {"[ -s settings/mode ]", "echo 1 > settings/mode", ": > settings/mode"},
    {"[ $(readlink settings/link) = on ]", "ln -sfn on settings/link", "ln -sfn off settings/link"},
    {"grep -q 1 settings/link", "echo 1 > settings/one; ln -sfn one settings/link",
     "echo 0 > settings/zero; ln -sfn zero settings/link"},
    {"[ -x settings/mode ]", "chmod 755 settings/mode", ": > settings/mode; chmod 644 settings/mode"},
    {"grep -q 99 \"$1\"", "sed -i s/77/99/ data.csv", "sed -i s/99/77/ data.csv"},
    {"settings/ask", "printf '#!/bin/sh\\nexit 0\\n' > settings/ask",
     "printf '#!/bin/sh\\nexit 1\\n' > settings/ask; chmod 755 settings/ask"},
};

struct Publisher {
  const char* target;
  const char* publish;  // Writes the input's rows, and $extra.
};

const std::vector<Publisher> kPublishers = {
    {"files: out.csv", "{ cat \"$1\"; echo 3,$extra; } > .next; mv .next out.csv"},
    {"sqlite: app.db",
     "sqlite3 app.db \"begin; create table if not exists t (id primary key, cents);"
     " replace into t values (1, $(grep -c . \"$1\")), (3, $extra); commit\""},
};

const std::vector<const char*> kMistakes = {"extra=1", "exit 1", "exit 0"};

// Work that no retry looks at, and so that the shortcuts should pass over.
const std::vector<const char*> kAsides = {":", "echo step $n >> run.log", "echo $n > work/last"};

}  // namespace

std::size_t kinds_of_trail() { return kTrails.size(); }
std::size_t kinds_of_switch() { return kSwitches.size(); }

void GeneratedScript::write_to(const Scratch& folder) const {
  folder.write("job.sh", script);
  folder.write("rerunproof.yaml", config);
  folder.write("data.csv", "id,cents\n1,77\n");
  const Finished prepared = folder.shell("set -e\n" + prepare);
  if (prepared.status != 0) throw std::runtime_error(prepared.err);
}

GeneratedScript generate_script(unsigned seed, bool is_long) {
  std::mt19937 random(seed);
  const auto any_of = [&](const auto& choices) { return choices[random() % choices.size()]; };
  const Trail& trail = kTrails[seed % kTrails.size()];
  const Switch& lever = kSwitches[seed % kSwitches.size()];
  // A commit has many points, so few scripts make one.
  const Publisher publisher = kPublishers[random() % 4 == 0 ? 1 : 0];
  const char* mistake = any_of(kMistakes);
  const char* aside = is_long ? ":" : any_of(kAsides);
  const std::string name = any_of(std::vector{"work/trail", "trail", "work/../work/trail", "linked/trail"});

  const std::size_t length = is_long ? 34 + random() % 6 : 3;
  std::string steps;
  for (std::size_t n = 1; n <= length; ++n) steps += fmt::format("{} ", n);
  // A long loop's retries are a sample, which cannot be asked to find a flaw that only one of its states has.
  const std::string is_due = !is_long           ? fmt::format("$found -eq {}", 1 + random() % (length - 1))
                             : random() % 2 > 0 ? fmt::format("$found -ge {}", 9 + random() % 20)
                                                : fmt::format("$((found % 3)) -eq 2 -a $found -gt {}", random() % 20);

  const std::string script = fmt::format(
      "set -e\nsteps='{}' found=0 extra=0\n{}\nif [ {} ] && {}; then {}; fi\n{}\n"
      "for n in $steps; do\n  {}\n  {}\ndone\n{}\n{}\n",
      steps, trail.measure, is_due, lever.is_on, mistake, trail.start, trail.step, aside, trail.clear,
      publisher.publish);
  const std::string prepare =
      fmt::format("mkdir settings work; ln -s work linked; mkdir @.d; : > @; sqlite3 @.db 'create table steps (n)'\n{}",
                  lever.turn_off);
  return {replace_all(script, "@", name),
          fmt::format("run: sh job.sh {{input}}\ntargets: [{{{}}}]\nbatches: [{{id: a, input: data.csv}}]\n"
                      "strict: false\n",
                      publisher.target),
          replace_all(prepare, "@", name), lever.turn_on, lever.turn_off};
}

}  // namespace rerunproof::test
