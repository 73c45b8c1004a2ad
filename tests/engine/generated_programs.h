#pragma once

#include <rapidcheck.h>

#include "tests/engine/memory_executor.h"

namespace rerunproof::test {

template <typename Value>
Value sample(const rc::Gen<Value>& generator, std::uint64_t seed) {
  return generator(rc::Random(seed), rc::kNominalSize).value();
}

inline rc::Gen<Program> any_program(std::size_t length = 6) {
  const auto path =
      rc::gen::element<std::string>("out/@.csv", "out/all.csv", "out/.aside", "work/log", "work/@", "work/lock");
  const auto kind = rc::gen::weightedElement<Instruction::Kind>({{5, Instruction::Write},
                                                                 {5, Instruction::Append},
                                                                 {3, Instruction::Rename},
                                                                 {2, Instruction::Remove},
                                                                 {1, Instruction::Lock},
                                                                 {1, Instruction::StopIfThere},
                                                                 {1, Instruction::Read},
                                                                 {1, Instruction::Measure},
                                                                 {1, Instruction::CountBeside},
                                                                 {1, Instruction::CheckIfEmpty}});
  return rc::gen::container<Program>(length, rc::gen::construct<Instruction>(kind, path, path));
}

}  // namespace rerunproof::test
