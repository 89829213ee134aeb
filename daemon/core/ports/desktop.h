/* What the core asks of the desktop. No call blocks, fails or calls back into the core.
 * `app` is the app's full name, `ID` or `ID/profile`. */
#pragma once

#include <glib.h>

typedef struct RelayDesktop RelayDesktop;

struct RelayDesktop {
  /* New notices of the app have been committed to the store. */
  void (*present) (RelayDesktop *self, const char *app);
  /* Closes what is on screen or on its way there: with that tag, or all for NULL. The core has
   * already taken the notices out of the store. */
  void (*withdraw) (RelayDesktop *self, const char *app, const char *tag);
  /* Starts the app by D-Bus activation. */
  void (*wake) (RelayDesktop *self, const char *app);
};
