add_layer(exec USES model support config process workspace compare targets scenarios LIBRARIES Threads::Threads)
