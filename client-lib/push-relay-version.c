/* The library's version. */
#include "config.h"

#include "push-relay-version.h"

/**
 * push_relay_get_version:
 *
 * Gets the version of the library that is loaded. The daemon may have another: see
 * [method@Client.query_daemon_version].
 *
 * Returns: a version such as `0.2.0`
 *
 * Since: 0.2
 */
const char *
push_relay_get_version (void)
{
  return PACKAGE_VERSION;
}
