add_layer(process USES model support LIBRARIES Boost::headers PkgConfig::seccomp Threads::Threads)
