add_layer(process USES model support routes LIBRARIES Boost::headers PkgConfig::seccomp Threads::Threads)
