add_suite(run LABEL long LIBRARIES rerunproof_reports rapidcheck NEEDS rerunproof)
