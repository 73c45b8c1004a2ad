add_layer(workspace USES model support LIBRARIES Threads::Threads)
