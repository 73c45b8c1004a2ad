add_suite(reference_system LABEL system LIBRARIES rerunproof_reports rerunproof_scenarios
          NEEDS rerunproof reference-pipeline reference-pipeline-broken)
