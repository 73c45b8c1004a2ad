add_suite(run LABEL system LIBRARIES rerunproof_reports rapidcheck NEEDS rerunproof)
