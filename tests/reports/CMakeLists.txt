add_suite(reports LABEL unit LIBRARIES rerunproof_reports rerunproof_scenarios pugixml::pugixml)
