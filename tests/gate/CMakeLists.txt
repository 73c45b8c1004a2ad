add_suite(gate LABEL system LIBRARIES rerunproof_reports rerunproof_scenarios yaml-cpp
          NEEDS rerunproof reference-pipeline reference-pipeline-broken)
target_sources(gate_tests PRIVATE ../reports/samples.cpp)
