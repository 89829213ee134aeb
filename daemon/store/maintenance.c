/* Work that is done between transactions. */
#include "store/database.h"

void
relay_store_start_expiry (RelayStore *self, gint64 now)
{
  self->expiry_date = now;
}

gboolean
relay_store_needs_maintenance (RelayStore *self)
{
  return self->expiry_date != 0;
}

gboolean
relay_store_maintain (RelayStore *self, GError **error)
{
  relay_store_begin (self);
  relay_store_expire (self, self->expiry_date);
  self->expiry_date = 0;
  return relay_store_commit (self, error);
}

gboolean
relay_store_is_erasing (RelayStore *self)
{
  return self->wipe_due;
}
