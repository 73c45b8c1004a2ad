add_layer(targets USES stores servers)
