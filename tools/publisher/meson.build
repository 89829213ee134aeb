publisher_deps = [appwrite_dep, crypto_dep, hs256_dep, mqtt_dep]
publisher_dep = declare_dependency(
  link_with: static_library(
    'publisher',
    files('envelope-writer.c', 'publisher.c'),
    dependencies: publisher_deps,
  ),
  dependencies: publisher_deps,
)
