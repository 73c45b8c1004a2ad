add_layer(support USES model LIBRARIES SQLite::SQLite3 Threads::Threads)
