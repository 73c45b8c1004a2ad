add_suite(formats LABEL unit LIBRARIES rerunproof_formats)
