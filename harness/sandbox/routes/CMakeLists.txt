add_layer(routes USES model support LIBRARIES resolv Threads::Threads)
