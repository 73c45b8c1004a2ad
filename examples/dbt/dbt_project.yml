name: shop
profile: shop
# Each config names the folder with its own version of the model.
model-paths: ["{{ env_var('MODELS') }}"]
flags:
  send_anonymous_usage_stats: false
