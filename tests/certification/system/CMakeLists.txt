add_suite(certification_system LABEL long LIBRARIES rerunproof_reports
          NEEDS rerunproof reference-pipeline reference-pipeline-broken)
