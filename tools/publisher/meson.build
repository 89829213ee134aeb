publisher_deps = [appwrite_dep, crypto_dep, hs256_dep, mqtt_dep]
publisher_dep = declare_dependency(
  link_with: static_library(
    'publisher',
    files('publisher-connection.c', 'envelope-writer.c', 'publisher.c', 'tokens.c'),
    dependencies: publisher_deps,
  ),
  dependencies: publisher_deps,
)
