/* Wipes secrets. */
#include "util/wipe.h"

#include <string.h>

void
relay_secret_free (RelaySecret *secret)
{
  if (secret != NULL)
    explicit_bzero (secret, strlen (secret));
  g_free (secret);
}
