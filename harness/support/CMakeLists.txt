add_layer(support USES model LIBRARIES Boost::headers SQLite::SQLite3 yaml-cpp Threads::Threads)
