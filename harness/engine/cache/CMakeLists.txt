add_layer(cache USES exec)
