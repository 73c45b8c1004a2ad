add_layer(explore USES cache scenarios)
